"""Questions about frequencies, and bounds for judging their answers."""

import json
from statistics import NormalDist

import numpy as np

from hubbub_aggregator.frequencies import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.plans import counters_of, metric_with

# One comparison against a bound of this many standard errors fails by chance once in a million.
RARELY = -NormalDist().inv_cdf(0.5e-6)

SMALL_SKETCH = "settings = {rows = 128, buckets = 256}"
MECHANISMS = {
    "rr": 'mechanism = "rr"',
    "unary": 'mechanism = "unary"',
    "projective": 'mechanism = "projective"',
    "cms": f'mechanism = "cms"\n{SMALL_SKETCH}',
    "hcms": f'mechanism = "hcms"\n{SMALL_SKETCH}',
    "rappor": 'mechanism = "rappor"\nsettings = {bits = 64, cohorts = 16}',
}


def names(size):
    return [f"v{number}" for number in range(size)]


def choice(values, keys="", epsilon=4):
    return metric_with(f'kind = "choice"\nvalues = {json.dumps(values)}\n{keys}', epsilon)


def zipf(values, devices, seed=0, exponent=1.0):
    """How many of `devices` hold each value, the first being the commonest."""
    chances = np.arange(1, len(values) + 1) ** -exponent
    counts = np.random.default_rng(seed).multinomial(devices, chances / chances.sum())
    return dict(zip(values, counts.tolist(), strict=True))


def sketch_of(metric, counts, seed=0, day=None, segment=None, definition=None):
    definition = definition or metric.definition
    return Sketch(definition, counters_of(definition, counts, seed), day, segment or {})


def answer(metric, *sketches, **options):
    return estimate(Question(metric, sketches, **options))


def by_value(result):
    return {row.value: row for row in result.estimates}


def found(result):
    return {row.value for row in result.estimates if row.significant}


def squared_error(result, truth, field="count"):
    return np.mean(
        [(getattr(row, field) - truth.get(row.value, 0)) ** 2 for row in result.estimates]
    )


def most_successes(trials, chance):
    """A binomial count passes this less than once in a million runs (Bernstein's bound)."""
    log_odds = np.log(1e6)
    spread = 2 * log_odds * trials * chance * (1 - chance)
    return trials * chance + log_odds / 3 + np.sqrt(log_odds**2 / 9 + spread)
