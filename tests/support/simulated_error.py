"""The error that a metric's published estimates really have, to hold advice against."""

import math
import string
from datetime import date, timedelta
from functools import partial

import numpy as np

from hubbub.entropy import Entropy
from hubbub.kinds import Listed
from hubbub.plan import parse_plan
from hubbub_aggregator import numbers
from hubbub_aggregator.advice import advise_plan
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.plans import plan_text

ACTIVE_SHARE = 0.8
_LETTERS = np.random.default_rng(0).choice(list(string.ascii_lowercase), (2000, 7))
_WORDS = ["".join(letters) for letters in _LETTERS]


def advised_and_simulated(case, epsilon, devices, samples, *, quick=False):
    """The advised standard error, and the root mean square of at least `samples` real errors.

    `quick` takes a number's mean from its decoder's sums, without fitting for an interval.
    """
    plan = parse_plan(plan_text(case.keys, epsilon))
    metric = plan.metrics["m"]
    simulate = {"number": partial(_mean_errors, quick=quick), "vector": _vector_errors}
    errors = simulate.get(case.kind, _rare_counts)(metric, devices, samples)
    (advice,) = advise_plan(plan, devices, active_share=ACTIVE_SHARE)
    return advice.stderr, math.sqrt(np.mean(np.square(errors)))


def _sketches(metric, values, chances, devices, runs):
    """One fleet for each run, on a day of its own, whose active devices hold `values`."""
    definition, entropy = metric.definition, Entropy.stream(metric.definition.digest)
    codes = definition.randomizer.encode([*values, None])
    holders = np.round(ACTIVE_SHARE * devices * np.divide(chances, np.sum(chances))).astype(int)
    picks = np.repeat(np.arange(len(values) + 1), [*holders, devices - holders.sum()])
    for run in range(runs):
        counters = decoder_for(definition).fold(
            definition.randomizer.randomize(codes, picks, entropy)
        )
        yield Sketch(definition, counters, date.min + timedelta(run))


def _rare_counts(metric, devices, samples):
    """A third of the values share the devices by Zipf's law. The rest should count zero."""
    listed = isinstance(metric.kind, Listed)
    values = metric.kind.labels if listed else _WORDS
    held = math.ceil(len(values) / 3)
    rare = set(values[held:])
    runs = math.ceil(samples / len(rare))
    errors = []
    for sketch in _sketches(metric, values[:held], 1 / np.arange(1, held + 1), devices, runs):
        result = estimate(Question(metric, [sketch], candidates=() if listed else values))
        if metric.kind.name == "joint":
            cells = result.tables[-1].cells
            errors += [cell.count for cell in cells if "|".join(cell.values) in rare]
        else:
            errors += [row.unbiased for row in result.estimates if row.value in rare]
    return errors


def _mean_errors(metric, devices, samples, quick):
    """Values are spread evenly over the range, as the advice assumes."""
    values = metric.kind.min + metric.kind.span * (np.arange(40) + 0.5) / 40
    sketches = list(_sketches(metric, values.tolist(), np.ones(40), devices, samples))
    if quick:
        counters = np.transpose([sketch.counters.dense() for sketch in sketches])
        active, positions = decoder_for(metric.definition).weights @ counters
        return metric.kind.span * (positions / active - 0.5)
    return [day.value - values.mean() for day in numbers.series(Question(metric, sketches)).points]


def _vector_errors(metric, devices, samples):
    size = metric.kind.size
    vectors = np.random.default_rng(0).normal(0.3, 1, (40, size))
    vectors = np.array([metric.kind.canonical(metric.kind.clip * row) for row in vectors])
    sketches = _sketches(metric, vectors, np.ones(40), devices, math.ceil(samples / size))
    return [estimate(Question(metric, [one])).mean - vectors.mean(axis=0) for one in sketches]
