"""Fleets of strings for the benchmark of discovery, and how well a search did on them."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np
import wordfreq

from benchmarks.harness import external
from hubbub.entropy import Entropy
from hubbub.plan import parse_plan
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.question import Question, Sketch

VOCABULARY = 100_000
LETTERS = 'alphabet = "a-z"\nmax_length = 10'


@cache
def words(language, pattern=".*"):
    table = wordfreq.get_frequency_dict(language, "large")
    matching = (pair for pair in table.items() if re.fullmatch(pattern, pair[0]))
    return dict(itertools.islice(matching, VOCABULARY))


def english():
    return words("en", "[a-z]{1,10}")


def recorded(name):
    """The counts in a data file; none without the file."""
    path = external(f"data/{name}.csv")
    rows = list(csv.reader(path.read_text("utf-8").splitlines()))[1:] if path else []
    return {value: float(count) for value, count in rows}


def emoji_names():
    """Such as "face with tears of joy", each as common as its emoji."""
    names = Counter()
    for emoji, count in recorded("emoji_emojitracker_2020").items():
        names[unicodedata.name(emoji[0])] += count
    return names


class Fleet:
    """Devices that each hold one string, with reports from the real randomizer."""

    def __init__(self, weights, keys="", epsilon=4):
        self.plan_text = (
            f'name = "benchmark"\n[categories.c]\ndaily_epsilon = {epsilon}\n'
            f'[metrics.m]\ncategory = "c"\nkind = "text"\ndiscover = true\n{keys}'
        )
        self.metric = parse_plan(self.plan_text).metrics["m"]
        merged = Counter()
        for text, weight in weights.items():
            merged[self.metric.kind.canonical(text)] += weight
        self.values = list(merged)
        self._chances = np.array(list(merged.values())) / merged.total()
        self._codes = self.metric.definition.randomizer.encode(self.values)

    def day(self, devices, seed):
        """The true counts of a day, and the question about it."""
        counts = np.random.default_rng(seed).multinomial(devices, self._chances)
        truth = +Counter(dict(zip(self.values, counts.tolist(), strict=True)))
        return truth, self.question(np.repeat(np.arange(len(counts)), counts), seed)

    def question(self, picks, seed):
        definition = self.metric.definition
        reports = definition.randomizer.randomize(self._codes, picks, Entropy.stream(seed))
        return Question(self.metric, [Sketch(definition, decoder_for(definition).fold(reports))])


def f1(ranked, truth, top):
    """Of the first `top` strings named, against the true `top`."""
    hits = len({value for value, _ in truth.most_common(top)} & set(ranked[:top]))
    return 2 * hits / (top + len(ranked[:top]))
