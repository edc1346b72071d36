"""Fleets that hold numbers, and whether the intervals of their estimates hold the truth."""

import numpy as np

from hubbub.entropy import Entropy
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.plans import metric_with

MECHANISMS = ("square_wave", "piecewise", "laplace", "gaussian", "bipartite")


def number_metric(mechanism="auto", epsilon=4, low=0, high=30_000):
    keys = f'kind = "number"\nmin = {low}\nmax = {high}\nmechanism = "{mechanism}"'
    return metric_with(keys, epsilon)


def made_up_steps(devices, seed=0):
    """A skewed hump, and some days on which the watch was not worn."""
    rng = np.random.default_rng(seed)
    steps = rng.gamma(2.6, 3300, devices).round().clip(0, 30_000)
    return steps * (rng.random(devices) > 0.03)


def sketch_of(definition, values, idle=0, seed=0, **labels):
    """One report for each of the values, and `idle` more about nothing."""
    randomizer = definition.randomizer
    codes = randomizer.encode(np.append(values, np.nan))
    picks = np.arange(len(values) + idle).clip(0, len(values))
    reports = randomizer.randomize(codes, picks, Entropy.stream(seed))
    return Sketch(definition, decoder_for(definition).fold(reports), **labels)


def estimate_of(metric, values, idle=0, seed=0, thresholds=()):
    sketch = sketch_of(metric.definition, values, idle, seed)
    return estimate(Question(metric, [sketch], thresholds=thresholds))


def true_shares(result, values):
    """Of the result's bins."""
    edges = [*(each.low for each in result.histogram), np.inf]
    return np.histogram(values, edges)[0] / len(values)


def covered(result, values):
    """For each sort of figure, whether each of its intervals holds the truth."""
    ordered = np.sort(values)
    return {
        "active": [result.active.low <= len(values) <= result.active.high],
        "mean": [result.mean.low <= ordered.mean() <= result.mean.high],
        "quantiles": [
            q.low <= ordered[int(np.ceil(q.quantile * len(values))) - 1] <= q.high
            for q in result.quantiles
        ],
        "histogram": [
            each.share_low <= share <= each.share_high
            for each, share in zip(result.histogram, true_shares(result, values), strict=True)
        ],
        "above": [a.low <= np.mean(ordered > a.threshold) <= a.high for a in result.above],
    }
