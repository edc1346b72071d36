"""Populations and reports for the benchmarks of frequency estimates."""

import csv
import json
from functools import cache

import numpy as np
import wordfreq

from benchmarks.harness import external
from hubbub.entropy import Entropy
from hubbub.kinds.emoji import Emoji
from hubbub.plan import parse_plan
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.frequencies import estimate
from hubbub_aggregator.question import Question, Sketch

EPSILON = 4
FIELDS = ("count", "unbiased", "low", "high", "share_low", "share_high", "significant")


@cache
def english(name, size=None):
    """The chances of wordfreq's emoji, padded to 2,600 values, or of its top 100,000 words."""
    table = wordfreq.get_frequency_dict("en", "large")
    if name == "emoji":
        kind = Emoji()
        table = {word: chance for word, chance in table.items() if kind.canonical(word)}
    size = size or {"emoji": 2600, "words": 100_000}[name]
    chances = np.array([*sorted(table.values(), reverse=True), *[0] * size][:size])
    return shuffled(chances / chances.sum())


def recorded(*names):
    """The chances in each data file, over the values of them all; None without the files."""
    paths = [external(f"data/{name}.csv") for name in names]
    if None in paths:
        return None
    tables = [dict(list(csv.reader(path.read_text("utf-8").splitlines()))[1:]) for path in paths]
    values = dict.fromkeys(value for table in tables for value in table)
    counts = np.array([[float(table.get(value, 0)) for value in values] for table in tables])
    return shuffled(counts / counts.sum(axis=1, keepdims=True))


def shuffled(chances):
    """Hubbub learns from a ranked list and peers do not, so lists come in no order."""
    return chances[..., np.random.default_rng(0).permutation(chances.shape[-1])]


class Survey:
    """One metric over `size` values, whose reports come from the real randomizer."""

    def __init__(self, size, mechanism="auto", kind="choice", settings="", epsilon=EPSILON):
        self.values = [f"v{number}" for number in range(size)]
        listed = f"values = {json.dumps(self.values)}" if kind == "choice" else ""
        self.metric = parse_plan(
            f'name = "benchmark"\n[categories.c]\ndaily_epsilon = {epsilon}\n'
            f'[metrics.m]\ncategory = "c"\nkind = "{kind}"\nmechanism = "{mechanism}"\n'
            f"settings = {{{settings}}}\n{listed}"
        ).metrics["m"]
        self.definition = self.metric.definition
        self.codes = self.definition.randomizer.encode([*self.values, None])
        self._candidates = self.values if kind == "text" else ()

    def day(self, chances, devices, seed, idle=0.0, day=None):
        """The true counts of a day, and its sketch."""
        chances = np.append(chances * (1 - idle), idle)
        counts = np.random.default_rng(seed).multinomial(devices, chances)
        picks = np.repeat(np.arange(len(counts)), counts)
        reports = self.definition.randomizer.randomize(self.codes, picks, Entropy.stream(seed))
        counters = decoder_for(self.definition).fold(reports)
        return counts[:-1], Sketch(self.definition, counters, day)

    def question(self, sketch, context=(), top=0):
        return Question(self.metric, [sketch], context, self._candidates, top=top)

    def columns(self, sketch, context=(), fields=FIELDS):
        """Published fields as arrays, in the order of the values."""
        rows = estimate(self.question(sketch, context)).estimates
        order = np.argsort([int(row.value[1:]) for row in rows])
        return {field: np.array([getattr(row, field) for row in rows])[order] for field in fields}
