"""Remembered RAPPOR repeats its permanent noise every day, so that noise does not average out."""

import numpy as np
import pytest

from hubbub.entropy import Entropy
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.frequencies import trends
from hubbub_aggregator.question import Question, Sketch
from tests.support.frequencies import RARELY, answer, by_value, found, names
from tests.support.plans import metric_with

ABSENT = names(300)
CANDIDATES = ["held", *ABSENT]
DEVICES, DAYS = 4000, 30


@pytest.fixture(params=["bits = 128, cohorts = 64", "bits = 32, cohorts = 16"])
def metric(request):
    settings = f"settings = {{remember = true, {request.param}}}"
    return metric_with(f'kind = "text"\nmechanism = "rappor"\n{settings}')


def month(metric, seed):
    """Every device holds the same value, and reports one permanent response each day."""
    randomizer, entropy = metric.definition.randomizer, Entropy.stream(seed)
    cohorts = entropy.below(randomizer.rows, DEVICES)
    filters = randomizer.bloom(randomizer.encode(["held"]), np.zeros(DEVICES, int), cohorts)
    remembered = np.tile(randomizer.permanent(filters, entropy), (DAYS, 1))
    reports = randomizer.pack(np.tile(cohorts, DAYS), randomizer.instantaneous(remembered, entropy))
    return Sketch(metric.definition, decoder_for(metric.definition).fold(reports))


def test_a_month_s_intervals_are_as_wide_as_its_errors(metric):
    result = answer(metric, month(metric, 0), candidates=CANDIDATES)
    rows = by_value(result)
    misses = np.array([rows[value].unbiased / rows[value].stderr for value in ABSENT])
    # Taking the days as independent would make this variance above 4.
    assert abs(misses.var() - 1) < RARELY * np.sqrt(2 / len(misses))
    assert abs(rows["held"].unbiased - DEVICES * DAYS) < RARELY * rows["held"].stderr
    # At a false discovery rate of 2.5%, four of these come less than once in a million runs.
    assert len(found(result) - {"held"}) < 4


def test_drawing_new_permanent_responses_is_no_trend(metric):
    result = trends(Question(metric, [month(metric, 1)], [month(metric, 2)], CANDIDATES))
    assert result.enough_data
    assert len(result.rising + result.falling) < 4
