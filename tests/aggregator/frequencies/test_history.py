import datetime
from functools import cache

import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator.frequencies import series, trends
from hubbub_aggregator.question import Question
from tests.support.frequencies import (
    MECHANISMS,
    RARELY,
    answer,
    by_value,
    choice,
    most_successes,
    names,
    sketch_of,
    squared_error,
    zipf,
)

VALUES = names(1000)
METRIC = choice([*VALUES, "new"])
DEVICES = 50_000


def day(number):
    return datetime.date(2030, 1, 1) + datetime.timedelta(number)


@cache
def week():
    return [sketch_of(METRIC, zipf(VALUES, DEVICES, n), n, day(n)) for n in range(7)]


def today(truth):
    return sketch_of(METRIC, truth, 7, day(7))


def test_a_steady_week_cuts_the_error_of_a_day():
    truth = zipf(VALUES, DEVICES, 7)
    alone, helped = (answer(METRIC, today(truth), context=context) for context in ([], week()))
    assert squared_error(helped, truth) < 0.5 * squared_error(alone, truth)
    assert by_value(helped)["v3"].unbiased == by_value(alone)["v3"].unbiased


def test_a_jump_and_a_collapse_show_on_their_first_day():
    truth = zipf(VALUES, DEVICES, 7) | {"new": DEVICES // 50, "v1": 0}
    rows = by_value(answer(METRIC, today(truth), context=week()))
    assert rows["new"].count > 0.95 * rows["new"].unbiased
    assert rows["v1"].count < RARELY * rows["v1"].stderr


def test_an_unrelated_history_does_no_harm():
    truth = zipf(VALUES[::-1], DEVICES, 7)
    alone, helped = (answer(METRIC, today(truth), context=context) for context in ([], week()))
    assert squared_error(helped, truth) < 1.15 * squared_error(alone, truth)


def test_an_idle_history_is_ignored():
    sketch = today(zipf(VALUES, DEVICES, 7))
    idle = [sketch_of(METRIC, {None: DEVICES}, day=day(6))]
    assert answer(METRIC, sketch, context=idle) == answer(METRIC, sketch)


def test_a_small_segment_learns_from_a_large_one_and_keeps_its_own_favourite():
    truth = zipf(VALUES, 10_000) | {"new": 1000}
    small = sketch_of(METRIC, truth, segment={"locale": "fr"})
    large = sketch_of(METRIC, zipf(VALUES, 300_000, 1), 1, segment={"locale": "en"})
    alone, helped = answer(METRIC, small), answer(METRIC, small, context=[large])
    assert squared_error(helped, truth) < 0.5 * squared_error(alone, truth)
    assert by_value(helped)["new"].count > 0.95 * by_value(helped)["new"].unbiased


@pytest.mark.parametrize("keys", MECHANISMS.values(), ids=MECHANISMS)
def test_a_series_follows_each_day_and_skips_thin_ones(keys):
    metric = choice(VALUES[:20], keys)
    truths = [{"v0": 2000 * n, "v1": 3000, None: 4000} for n in range(3)] + [{"v0": 5}]
    sketches = [sketch_of(metric, truth, n, day(n)) for n, truth in enumerate(truths)]
    (line,) = series(Question(metric, sketches[::-1]), ["V0"]).series
    assert (line.value, [point.day for point in line.points]) == ("v0", [day(0), day(1), day(2)])
    for point, truth in zip(line.points, truths, strict=False):
        assert abs(point.count - truth["v0"]) <= RARELY * (1.2 * point.reports) ** 0.5
        assert point.share_low <= point.share <= point.share_high


def test_a_series_shows_the_leading_values_by_default():
    result = series(Question(METRIC, week(), top=2))
    assert [(line.value, len(line.points)) for line in result.series] == [("v0", 7), ("v1", 7)]
    assert len(result.to_csv().splitlines()) == 15


def test_a_series_of_an_unknown_value_is_refused():
    with pytest.raises(HubbubError, match="value number 2"):
        series(Question(METRIC, week()), ["v0", "no such value"])


def test_trends_name_what_rose_and_what_fell():
    truth = zipf(VALUES, DEVICES, 7)
    truth["new"], truth["v1"] = truth["v1"], 0
    result = trends(Question(METRIC, [today(truth)], week(), top=1))
    (rising,), (falling,) = result.rising, result.falling
    assert (rising.value, falling.value) == ("new", "v1")
    margin = (rising.high - rising.change) * RARELY / 1.96
    assert abs(rising.change - truth["new"] / DEVICES) < margin
    assert trends(Question(METRIC, [*week(), today(truth)], top=1)) == result


def test_more_activity_with_the_same_habits_is_no_trend():
    runs, alarms = 40, 0
    for seed in range(10, 10 + runs):
        quiet = sketch_of(METRIC, {**zipf(VALUES, 5000, seed), None: 15_000}, seed)
        busy = sketch_of(METRIC, zipf(VALUES, 20_000, 100 + seed), 100 + seed)
        result = trends(Question(METRIC, [busy], [quiet]))
        alarms += bool(result.rising or result.falling)
    assert alarms <= most_successes(runs, 0.05)


def test_trends_need_enough_reports_on_both_sides():
    for sketches in ([], week()[:1]):
        result = trends(Question(METRIC, sketches))
        assert (result.enough_data, result.rising, result.falling) == (False, [], [])
