from datetime import date

import numpy as np
import pytest
from scipy.stats import binom, chi2

from hubbub import HubbubError
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.numbers import series
from hubbub_aggregator.numbers.prediction import mean_variance
from hubbub_aggregator.question import Question
from hubbub_aggregator.results import Z_95
from tests.support.numbers import (
    MECHANISMS,
    covered,
    estimate_of,
    made_up_steps,
    number_metric,
    sketch_of,
)

FALSE_FAILURE = 1e-6


def half_width(interval):
    return (interval.high - interval.low) / 2


def near(interval, truth):
    """Within 4.9 standard errors."""
    return abs(interval.value - truth) <= 2.5 * half_width(interval)


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(("epsilon", "idle"), [(0.5, 0), (4, 80_000), (8, 0)])
def test_every_mechanism_recovers_the_fleet(mechanism, epsilon, idle):
    steps = made_up_steps(100_000 - idle)
    result = estimate_of(number_metric(mechanism, epsilon), steps, idle, thresholds=[10_000])
    assert near(result.mean, steps.mean())
    assert near(result.quantiles[3], np.median(steps))
    assert sum(each.share for each in result.histogram) == pytest.approx(1)
    assert result.above[0].share == pytest.approx(
        np.mean(steps > 10_000), abs=2.5 * half_width(result.above[0])
    )
    if epsilon >= 4:
        assert half_width(result.mean) < 1500
        # Gaussian noise leaves 20,000 active devices with a mean and little else.
        assert half_width(result.above[0]) < 0.2 or (mechanism == "gaussian" and idle)


@pytest.mark.parametrize("mechanism", ["square_wave", "piecewise", "laplace", "gaussian"])
def test_the_mean_has_the_stated_error_with_most_devices_idle(mechanism):
    metric, steps, runs = number_metric(mechanism), made_up_steps(4000), 200
    sketches = [
        sketch_of(metric.definition, steps, 16_000, seed, day=date.fromordinal(seed + 1))
        for seed in range(runs)
    ]
    points = series(Question(metric, sketches)).points
    squares = sum(((p.value - steps.mean()) * Z_95 / half_width(p)) ** 2 for p in points)
    low, high = chi2.interval(1 - FALSE_FAILURE, runs)
    assert low < squares < high
    alone = estimate(Question(metric, sketches[:1])).mean
    assert (alone.value, alone.low) == (points[0].value, points[0].low)


@pytest.mark.parametrize("idle", [0, 40_000])
def test_intervals_hold_and_are_not_vacuous(idle):
    """Neighbouring intervals fail together, so the bound counts every three as one."""
    metric, steps, held, widths = number_metric(), made_up_steps(50_000 - idle), [], []
    for seed in range(12):
        result = estimate_of(metric, steps, idle, seed, thresholds=[5000, 15_000])
        held += [each for sort in covered(result, steps).values() for each in sort]
        widths += [each.share_high - each.share_low for each in result.histogram]
    trials = len(held) // 3
    assert np.mean(held) >= binom.ppf(FALSE_FAILURE, trials, 0.95) / trials
    assert np.mean(widths) < (0.04 if idle else 0.015)


def test_ratings_come_back_as_whole_numbers():
    ratings = np.repeat([1.0, 2, 3, 4, 5], [3500, 1000, 4000, 9500, 12_000])
    result = estimate_of(number_metric(low=1, high=5), ratings, thresholds=[3, 3.5])
    assert [q.value for q in result.quantiles] == [1, 1, 3, 4, 5, 5, 5]
    assert result.above[0].share == result.above[1].share == pytest.approx(43 / 60, abs=0.015)


def test_quantiles_of_a_fleet_with_two_values_bracket_them():
    values = np.repeat([1500.0, 2500.0], [20_000, 30_000])
    result = estimate_of(number_metric(high=40_000), values, thresholds=[1000, 3000])
    assert all(covered(result, values)["quantiles"])
    assert max(half_width(q) for q in result.quantiles) < 150
    assert (result.above[0].high, result.above[1].low) == (1, 0)


def test_values_crowded_at_the_bottom_of_the_range_are_resolved():
    latencies = np.random.default_rng(0).lognormal(4, 1, 100_000).clip(0, 10_000)
    median = estimate_of(number_metric(high=10_000), latencies).quantiles[3]
    assert near(median, np.median(latencies))
    assert half_width(median) < 20


def test_bipartite_admits_that_it_cannot_tell_values_near_an_end_apart():
    metric = number_metric("bipartite", 2, high=1000.5)
    for value in (1.0, 120.0):
        mean = estimate_of(metric, np.full(50_000, value)).mean
        assert mean.low < value < mean.high


def test_reports_from_before_a_change_of_range_or_mechanism_still_count():
    older, metric = number_metric("laplace", high=10_000), number_metric(low=-100)
    few, many = made_up_steps(20_000) / 3, made_up_steps(20_000)
    sketches = [sketch_of(older.definition, few), sketch_of(metric.definition, many, 5000)]
    result = estimate(Question(metric, sketches))
    assert result.mechanism == "laplace+square_wave"
    assert near(result.mean, np.mean([few, many]))
    assert (result.histogram[0].low, result.histogram[-1].high) == (-100, 30_000)


@pytest.mark.parametrize(("low", "high"), [(-1e20, 1e20), (0, 1e-9), (1e9, 1e9 + 3), (-1, 0)])
def test_any_range_gives_ordered_finite_figures(low, high):
    values = low + (high - low) * np.random.default_rng(0).random(3000)
    result = estimate_of(number_metric(low=low, high=high), values, thresholds=[low, high])
    assert near(result.mean, values.mean())
    assert all(row["low"] <= row["value"] <= row["high"] for row in result.rows())
    assert result.above[1].share == 0


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_an_idle_fleet_has_no_figures(mechanism):
    result = estimate_of(number_metric(mechanism), [], idle=20_000)
    assert (result.enough_data, result.mean, result.histogram) == (False, None, [])


def test_a_threshold_must_be_a_number():
    with pytest.raises(HubbubError, match="finite"):
        estimate_of(number_metric(), [1], thresholds=[np.nan])


def test_the_predicted_error_is_close_to_the_papers_although_idle_devices_are_hidden():
    """At epsilon 2 on [-1, 1], Piecewise averages 0.84 over the range, and Laplace has 2."""
    for mechanism, published in (("piecewise", 0.84), ("laplace", 2)):
        variance = mean_variance(number_metric(mechanism, 2, -1, 1).definition)
        assert 0.8 * published < variance < 1.5 * published
