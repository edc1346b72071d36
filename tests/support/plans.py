"""Small plans, and their reports, in one line."""

import numpy as np

from hubbub.entropy import Entropy
from hubbub.plan import parse_plan
from hubbub_aggregator.decoders import decoder_for


def plan_text(keys, epsilon=4):
    """A plan whose one metric, "m", has these TOML keys."""
    return (
        f'name = "test"\n[categories.c]\ndaily_epsilon = {epsilon}\n'
        f'[metrics.m]\ncategory = "c"\n{keys}\n'
    )


def metric_with(keys, epsilon=4):
    return parse_plan(plan_text(keys, epsilon)).metrics["m"]


def reports_of(definition, counts, seed=0):
    """Reports of a fleet in which `counts[value]` devices hold each value; None is idle."""
    randomizer = definition.randomizer
    picks = np.repeat(np.arange(len(counts)), list(counts.values()))
    return randomizer.randomize(randomizer.encode(list(counts)), picks, Entropy.stream(seed))


def counters_of(definition, counts, seed=0):
    return decoder_for(definition).fold(reports_of(definition, counts, seed))
