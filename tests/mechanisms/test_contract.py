"""What every mechanism must do. A new one joins by being listed in its kind's `mechanisms`."""

import json
import pickle

import numpy as np
import pytest

from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.mechanisms import CASES
from tests.support.plans import counters_of, reports_of

pytestmark = pytest.mark.parametrize("case", CASES, ids=str)


def fleet(case, common, rare, idle):
    return dict(zip((*case.values, None), (common, rare, idle), strict=True))


def answer(case, metric, *counters):
    sketches = [Sketch(metric.definition, each) for each in counters]
    candidates = [*case.values, "absent"] if case.kind == "text" else ()
    return estimate(Question(metric, sketches, candidates=candidates, min_reports=1, top=10))


@pytest.mark.parametrize("epsilon", [0.01, 0.5, 4, 8, 14])
def test_any_value_and_nothing_give_well_formed_reports_within_the_budget(case, epsilon):
    definition = case.metric(epsilon).definition
    randomizer = definition.randomizer
    reports = reports_of(definition, fleet(case, 20, 20, 20))
    assert reports.shape == (60, randomizer.width)
    assert randomizer.well_formed(reports).all()
    assert 0 < randomizer.epsilon <= epsilon
    assert len(randomizer.report(None, Entropy.system())) == randomizer.width


def test_a_seed_repeats_the_reports_and_another_does_not(case):
    definition = case.metric().definition
    first, again, other = (reports_of(definition, fleet(case, 99, 99, 99), s) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_folding_in_parts_and_storing_them_changes_nothing(case):
    definition = case.metric().definition
    decoder = decoder_for(definition)
    reports = reports_of(definition, fleet(case, 600, 300, 100))
    parts = [decoder.fold(part).to_bytes() for part in np.split(reports, [0, 1, 300])]
    total = Counters.total(map(Counters.from_bytes, parts))
    assert total == decoder.fold(reports)
    assert total.reports == 1000


def test_any_bytes_that_pass_as_reports_can_be_folded_and_estimated(case):
    metric = case.metric()
    randomizer = metric.definition.randomizer
    junk = np.random.default_rng(0).integers(0, 256, (500, randomizer.width), np.uint8)
    honest = reports_of(metric.definition, fleet(case, 200, 200, 100))
    damaged = np.where(junk < 32, junk * 8, honest).astype(np.uint8)
    reports = np.concatenate([junk, damaged, np.zeros_like(junk), np.full_like(junk, 255)])
    accepted = reports[randomizer.well_formed(reports)]
    result = answer(case, metric, decoder_for(metric.definition).fold(accepted))
    assert result.reports == len(accepted) > 0
    json.dumps(result.model_dump(mode="python"), allow_nan=False, default=str)


def test_a_stored_definition_gives_the_same_reports(case):
    definition = case.metric().definition
    devices = fleet(case, 5, 5, 5)
    for copy in (
        Definition.from_json(definition.to_json()),
        pickle.loads(pickle.dumps(definition)),
    ):
        assert copy.digest == definition.digest
        assert np.array_equal(reports_of(copy, devices), reports_of(definition, devices))


def test_another_epsilon_has_another_digest(case):
    assert case.metric(4).definition.digest != case.metric(3.999).definition.digest


@pytest.mark.parametrize("reports", [0, 1])
def test_almost_no_reports_give_finite_numbers(case, reports):
    metric = case.metric()
    counters = [counters_of(metric.definition, fleet(case, 1, 0, 0))] * reports
    result = answer(case, metric, *counters)
    assert result.reports == reports
    json.dumps(result.model_dump(mode="python"), allow_nan=False, default=str)


def test_a_fleet_is_recovered(case):
    """Within 2.5 half-widths of a 95% interval, or 4.9 standard errors: once in a million."""
    metric = case.metric(8 if case.kind in ("discover", "vector") else 4)
    devices = fleet(case, 18_000, 6_000, 6_000)
    result = answer(case, metric, counters_of(metric.definition, devices))
    mean = np.average(case.values, 0, [3, 1]) if case.kind in ("number", "vector") else None
    if case.kind == "number":
        half_width = (result.mean.high - result.mean.low) / 2
        assert abs(result.mean.value - mean) < 2.5 * half_width < 25
    elif case.kind == "vector":
        assert np.abs(np.subtract(result.mean, mean)).max() < 0.1
    elif case.kind == "joint":
        (cell,) = (c for table in result.tables for c in table.cells if c.values == ["x", "w"])
        assert abs(cell.count - 18_000) < 4.9 * cell.stderr < 6_000
    else:
        common, rare, *_ = result.estimates
        assert (common.value, rare.value) == case.values
        for row in (common, rare):
            assert abs(row.count - devices[row.value]) < 2.5 * (row.high - row.low) / 2 < 6_000
