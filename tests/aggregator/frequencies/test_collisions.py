import numpy as np
import pytest

from tests.support.frequencies import RARELY, answer, by_value, found, names, sketch_of, zipf
from tests.support.plans import metric_with

ABSENT = names(5000)
SKETCHES = {
    "projective": 'mechanism = "projective"',
    "cms": 'mechanism = "cms"\nsettings = {rows = 16, buckets = 256}',
    "hcms": 'mechanism = "hcms"\nsettings = {rows = 32, buckets = 256}',
    "rappor": 'mechanism = "rappor"\nsettings = {hashes = 2, cohorts = 16}',
}
COMMON = {"giant": 100_000, "large": 20_000, "medium": 6000, None: 74_000}


@pytest.mark.parametrize("keys", SKETCHES.values(), ids=SKETCHES)
@pytest.mark.parametrize("listed", [["medium"], ["giant", "large", "medium"]], ids=len)
def test_sharing_buckets_with_a_very_common_value_makes_no_heavy_hitter(keys, listed):
    metric = metric_with(f'kind = "text"\n{keys}')
    result = answer(metric, sketch_of(metric, COMMON), candidates=[*listed, *ABSENT])
    rows = by_value(result)
    assert found(result) >= set(listed)
    for value in listed:
        assert abs(rows[value].unbiased - COMMON[value]) < RARELY * rows[value].stderr
    # One shared bucket would add 3,000 or more.
    assert max(rows[value].count for value in ABSENT) < 1000
    # At a false discovery rate of 2.5%, four of these come less than once in a million runs.
    assert len(found(result) - set(listed)) < 4


def test_collisions_that_cannot_be_outvoted_widen_the_intervals():
    metric = metric_with('kind = "text"\nmechanism = "cms"\nsettings = {rows = 64, buckets = 16}')
    truth = {f"held{number}": 5000 for number in range(20)}
    result = answer(metric, sketch_of(metric, truth), candidates=ABSENT[:1000])
    misses = np.array([row.unbiased / row.stderr for row in result.estimates])
    assert result.estimates[0].stderr > 3 * np.sqrt(0.19 * result.reports)
    assert abs(misses.var() - 1) < RARELY * np.sqrt(2 / len(misses))


def twins():
    """A metric, and two values that have the same Bloom bits in all its cohorts."""
    metric = metric_with('kind = "text"\nmechanism = "rappor"\nsettings = {bits = 8, cohorts = 2}')
    randomizer, candidates = metric.definition.randomizer, ABSENT[:40]
    codes, picks = randomizer.encode(candidates), np.arange(len(candidates))
    filters = np.hstack([randomizer.bloom(codes, picks, np.full(40, row)) for row in (0, 1)])
    return next(
        (metric, candidates[i], candidates[j])
        for i in picks
        for j in range(i)
        if (filters[i] == filters[j]).all()
    )


def test_twins_share_their_count_when_other_reports_can_tell_them_apart():
    old, first, second = twins()
    new = metric_with('kind = "text"\nmechanism = "hcms"\nsettings = {rows = 32, buckets = 256}')
    sketches = sketch_of(old, {first: 20_000}), sketch_of(new, {second: 10_000}, seed=1)
    rows = by_value(answer(new, *sketches, candidates=[first, second]))
    margin = RARELY * np.sqrt(1.1 * 30_000)
    assert abs(rows[first].unbiased + rows[second].unbiased - 30_000) < 2 * margin
    assert rows[first].high > 20_000 - margin
    assert rows[second].low < 10_000 + margin


def test_candidates_with_the_same_bloom_bits_are_reported_as_indistinguishable():
    metric, first, second = twins()
    result = answer(metric, sketch_of(metric, {first: 10_000}), candidates=[first, second])
    rows = by_value(result)
    assert rows[first].indistinguishable_from == (second,)
    assert rows[second].indistinguishable_from == (first,)
    for row in rows.values():
        assert row.low == 0
        assert abs(row.unbiased - 10_000) < RARELY * row.stderr
    assert rows[first].count + rows[second].count <= 10_000 + RARELY * rows[first].stderr
    assert second in result.to_csv().splitlines()[1] and first in result.to_csv().splitlines()[1]


def test_cohorts_without_reports_are_left_out():
    metric = metric_with('kind = "text"\nmechanism = "rappor"\nsettings = {cohorts = 1024}')
    result = answer(metric, sketch_of(metric, {"a": 400}), candidates=["a", "b"])
    assert found(result) == {"a"}
    assert abs(result.estimates[0].unbiased - 400) < RARELY * result.estimates[0].stderr


@pytest.mark.parametrize("mechanism", ["projective", "cms", "rappor"])
def test_with_almost_no_noise_a_value_s_own_reports_are_not_taken_for_collisions(mechanism):
    metric = metric_with(f'kind = "text"\nmechanism = "{mechanism}"', epsilon=14)
    truth = zipf(ABSENT[:200], 20_000)
    result = answer(metric, sketch_of(metric, truth), candidates=list(truth))
    misses = np.array([(row.unbiased - truth[row.value]) / row.stderr for row in result.estimates])
    assert abs(misses.mean()) < RARELY / np.sqrt(len(misses))
    assert misses.var() < 1 + RARELY * np.sqrt(2 / len(misses))


def test_texts_that_an_older_plan_cut_to_one_string_are_not_each_given_its_count():
    keys = 'kind = "text"\nmechanism = "hcms"\nsettings = {rows = 32, buckets = 256}'
    old, new = metric_with(f"{keys}\nmax_length = 3"), metric_with(keys)
    before = sketch_of(old, {old.kind.canonical("teapot"): 20_000, "tea": 5000, None: 9000})
    after = sketch_of(new, {"teacup": 10_000}, seed=1)
    truth = {"teapot": 0, "teacup": 10_000, "tea": 5000}
    for row in answer(new, before, after, candidates=list(truth)).estimates:
        assert abs(row.unbiased - truth[row.value]) < RARELY * row.stderr
