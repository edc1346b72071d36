from dataclasses import replace

import numpy as np
import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator.decoders.cms import CmsDecoder
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.frequencies import counting, estimate, score
from hubbub_aggregator.question import Question
from tests.support.cluster import run_cluster
from tests.support.frequencies import (
    MECHANISMS,
    RARELY,
    answer,
    by_value,
    choice,
    found,
    most_successes,
    names,
    sketch_of,
    squared_error,
    zipf,
)
from tests.support.plans import metric_with

VALUES = names(300)
every_mechanism = pytest.mark.parametrize("keys", MECHANISMS.values(), ids=MECHANISMS)


def assert_sane(result):
    for row in result.estimates:
        assert np.isfinite([row.unbiased, row.stderr]).all()
        assert 0 <= row.low <= row.count <= row.high <= result.reports
        assert 0 <= row.share_low <= row.share <= row.share_high <= 1


@every_mechanism
def test_too_few_reports_give_no_ranking(keys):
    metric = choice(VALUES, keys)
    for sketches in ([], [sketch_of(metric, {"v1": 0})], [sketch_of(metric, {"v1": 1})]):
        result = answer(metric, *sketches)
        assert (result.enough_data, result.estimates) == (False, [])


@every_mechanism
@pytest.mark.parametrize("epsilon", [0.1, 4, 10])
@pytest.mark.parametrize("reports", [1, 3, 150])
def test_a_handful_of_reports_gives_numbers_that_are_possible(keys, epsilon, reports):
    metric = choice(VALUES[:40], keys, epsilon)
    result = answer(metric, sketch_of(metric, {"v1": reports}), min_reports=1)
    assert len(result.estimates) == 40
    assert_sane(result)
    assert found(result) <= ({"v1"} if reports > 1 else set())


@every_mechanism
def test_an_idle_fleet_rarely_shows_anything(keys):
    metric, runs = choice(VALUES, keys), 20
    results = [answer(metric, sketch_of(metric, {None: 2000}, seed)) for seed in range(runs)]
    assert sum(bool(found(result)) for result in results) <= most_successes(runs, 0.025)
    for result in results:
        assert_sane(result)
        assert result.active.count < RARELY * np.sqrt(2000 * 1.1)


@every_mechanism
@pytest.mark.parametrize("idle", [0, 160_000])
def test_errors_are_as_large_as_stated(keys, idle):
    metric = choice(VALUES, keys)
    truth = zipf(VALUES, 40_000)
    result = answer(metric, sketch_of(metric, {**truth, None: idle}))
    misses = np.array([(row.unbiased - truth[row.value]) / row.stderr for row in result.estimates])
    assert abs(misses.mean()) < RARELY / np.sqrt(len(misses))
    assert abs(misses.var() - 1) < RARELY * np.sqrt(2 / len(misses))
    assert abs(result.active.count - 40_000) < RARELY * np.sqrt(1.1 * result.reports)
    assert "v0" in found(result)
    assert_sane(result)


@every_mechanism
def test_denoising_beats_the_unbiased_counts_and_any_guess_that_ignores_the_reports(keys):
    metric = choice(VALUES, keys)
    truth = zipf(VALUES, 20_000, exponent=1.3)
    result = answer(metric, sketch_of(metric, truth))
    counts = np.array(list(truth.values()))
    limit = 0.7 * squared_error(result, truth, "unbiased")
    assert squared_error(result, truth) < limit
    for guess in (0, counts.mean()):
        assert np.mean((guess - counts) ** 2) > limit


def test_share_intervals_hold_when_most_devices_are_idle():
    metric, runs = metric_with('kind = "flag"', epsilon=1), 600
    truth = {"true": 1800, "false": 200, None: 8000}
    rows = [
        by_value(answer(metric, sketch_of(metric, truth, seed)))["true"] for seed in range(runs)
    ]
    missed = sum(not row.share_low <= 0.9 <= row.share_high for row in rows)
    assert 0 < missed <= most_successes(runs, 0.05)


def test_top_lists_the_start_of_the_whole_ranking():
    metric = choice(VALUES)
    sketch = sketch_of(metric, zipf(VALUES, 20_000))
    everything = answer(metric, sketch)
    assert answer(metric, sketch, top=7).estimates == everything.estimates[:7]
    assert everything.values_tested == len(everything.estimates) == len(VALUES)
    counts = [row.count for row in everything.estimates]
    assert counts == sorted(counts, reverse=True)


def test_csv_has_a_header_and_a_line_for_each_value():
    metric = choice(["=1+1", "b"])
    lines = answer(metric, sketch_of(metric, {"=1+1": 900, "b": 100})).to_csv().splitlines()
    assert lines[0].startswith("value,count,share,unbiased,stderr,low,high,significant")
    assert [line.split(",")[0] for line in lines[1:]] == ["'=1+1", "b"]


def test_editing_the_list_neither_mixes_nor_orphans_counts():
    old, new = (
        choice(["Tea", "cocoa", "milk"], MECHANISMS["unary"]),
        choice(["coffee", "milk", "tea"]),
    )
    before = sketch_of(old, {"Tea": 5000, "cocoa": 3000, "milk": 1000, None: 500})
    after = sketch_of(new, {"coffee": 4000, "tea": 2000}, seed=1)
    result = answer(new, before, after)
    truth = {"tea": 7000, "coffee": 4000, "cocoa": 3000, "milk": 1000}
    assert [row.value for row in result.estimates] == list(truth)
    assert found(result) == set(truth)
    for row in result.estimates:
        assert abs(row.unbiased - truth[row.value]) < RARELY * row.stderr


def test_a_stricter_tier_with_other_habits_is_counted_without_bias():
    metric, strict = choice(VALUES), choice(VALUES, epsilon=1)
    common, own = zipf(VALUES, 60_000), {"v299": 20_000}
    result = answer(metric, sketch_of(metric, common), sketch_of(strict, own, seed=1))
    for value in ("v0", "v299"):
        row = by_value(result)[value]
        truth = common[value] + own.get(value, 0)
        assert max(abs(row.unbiased - truth), abs(row.count - truth)) < RARELY * row.stderr


def test_a_stricter_tier_with_the_same_habits_adds_little_error():
    metric, strict = choice(VALUES), choice(VALUES, epsilon=1)
    common, few = zipf(VALUES, 90_000), zipf(VALUES, 10_000, seed=1)
    result = answer(metric, sketch_of(metric, common), sketch_of(strict, few, seed=1))
    truth = {value: common[value] + few[value] for value in VALUES}
    assert squared_error(result, truth) < 0.3 * squared_error(result, truth, "unbiased")


def test_new_candidates_are_scored_against_old_reports_in_any_spelling():
    metric = metric_with(f'kind = "text"\n{MECHANISMS["hcms"]}')
    sketch = sketch_of(metric, {"café": 9000, "unlisted": 9000})
    result = score(Question(metric, [sketch], candidates=["Café ", "café", "tea", " "]))
    assert [(row.value, row.significant) for row in result.estimates] == [
        ("café", True),
        ("tea", False),
    ]
    with pytest.raises(HubbubError, match="none of the candidates"):
        score(Question(metric, [sketch], candidates=[" "]))


def test_scoring_a_choice_lists_only_the_candidates():
    metric = choice(VALUES)
    sketch = sketch_of(metric, zipf(VALUES, 20_000))
    result = score(Question(metric, [sketch], candidates=["V7", "v1", "unknown"]))
    everything = by_value(answer(metric, sketch))
    assert result.estimates == [everything["v1"], everything["v7"]]


def test_text_without_candidates_still_counts_the_active_devices():
    metric = metric_with(f'kind = "text"\n{MECHANISMS["cms"]}')
    result = answer(metric, sketch_of(metric, {"a": 3000, None: 7000}))
    assert result.estimates == []
    assert abs(result.active.count - 3000) < RARELY * np.sqrt(0.19 * 10_000)


def test_a_process_pool_and_a_dask_cluster_give_the_same_answer(monkeypatch):
    metric = metric_with(f'kind = "text"\n{MECHANISMS["cms"]}')
    question = Question(metric, [sketch_of(metric, zipf(VALUES, 20_000))], candidates=VALUES)
    monkeypatch.setattr(counting, "LOOK_UPS_PER_TASK", 10_000)
    alone = estimate(question)
    # Only the workers' own processes can still count.
    monkeypatch.setattr(CmsDecoder, "count", None)
    with Workers(processes=2) as workers:
        assert estimate(replace(question, executor=workers)) == alone
    with run_cluster(workers=1) as cluster, Workers(cluster.address) as workers:
        assert estimate(replace(question, executor=workers)) == alone
