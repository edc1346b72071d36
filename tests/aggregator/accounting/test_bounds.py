import csv
import math

import numpy as np
import pytest
from scipy import stats

from hubbub.errors import HubbubError
from hubbub_aggregator.accounting import (
    Favoured,
    blanket,
    clones,
    local_epsilon_for,
    shuffled_epsilon,
    variation_ratio,
)
from tests.support.data import external
from tests.support.exact_shuffle import exact_delta, randomized_response_law, worst_exact_delta

UNARY_NOISE = 1 / (math.exp(4) + 1)
RR_56 = Favoured(1 / 56, 0)
UNARY = Favoured(UNARY_NOISE, UNARY_NOISE**2)


@pytest.mark.parametrize("bound_at", [clones, variation_ratio])
def test_matches_the_reference_table(bound_at):
    with external("reference/shuffle.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 40
    for row in rows:
        bound = bound_at(float(row["epsilon_local"]))
        epsilon = shuffled_epsilon(bound, int(row["devices"]), float(row["delta"]))
        assert epsilon == pytest.approx(float(row[bound.name]), abs=1e-4)


@pytest.mark.parametrize(
    ("shape", "devices", "expected"),
    [
        (RR_56, 10**4, 0.28096),
        (RR_56, 10**5, 0.08203),
        (UNARY, 10**4, 0.27885),
        (UNARY, 10**5, 0.08141),
    ],
)
def test_blanket_at_a_local_epsilon_of_four(shape, devices, expected):
    assert shuffled_epsilon(blanket(4, shape), devices) == pytest.approx(expected, abs=1.5e-5)


@pytest.mark.parametrize(("devices", "epsilon"), [(300, 0.5), (2000, 0.2), (2000, 1.0)])
def test_clones_is_just_above_its_own_sum_even_for_a_tiny_delta(devices, epsilon):
    odds = math.exp(2)
    expected = 0
    for count in range(devices):
        ones = np.arange(count + 2)
        with_one, without = (stats.binom.pmf(ones - shift, count, 0.5) for shift in (1, 0))
        gap = odds * with_one + without - math.exp(epsilon) * (with_one + odds * without)
        expected += stats.binom.pmf(count, devices - 1, 1 / odds) * gap[gap > 0].sum() / (odds + 1)
    assert expected <= clones(2).delta(epsilon, devices) <= expected * 1.002


def test_blanket_holds_where_variation_ratio_understates():
    local, epsilon, shape = math.log(4), math.log(2), Favoured(1 / 6, 0)
    truth = exact_delta(randomized_response_law(6, 4), epsilon, 0, 1, [2] * 7)
    assert truth == pytest.approx(0.019012, abs=1e-6)
    assert variation_ratio(local, shape).delta(epsilon, 8) == pytest.approx(0.017402, abs=1e-6)
    assert blanket(local, shape).delta(epsilon, 8) >= truth


@pytest.mark.parametrize(("values", "devices"), [(2, 1), (2, 12), (3, 2), (3, 6), (4, 4)])
@pytest.mark.parametrize("local", [0.5, 1.5, 4])
def test_blanket_is_never_below_enumeration(values, devices, local):
    law = randomized_response_law(values, math.exp(local))
    for epsilon in (0, local / 3, 0.9 * local):
        truth = worst_exact_delta(law, epsilon, devices)
        assert blanket(local, Favoured(1 / values, 0)).delta(epsilon, devices) >= truth


@pytest.mark.parametrize("seed", range(8))
def test_clones_is_never_below_enumeration_for_an_arbitrary_randomizer(seed):
    law = np.random.default_rng(seed).uniform(1, 6, (3, 3))
    law /= law.sum(axis=1, keepdims=True)
    local = math.log((law.max(axis=0) / law.min(axis=0)).max())
    assert clones(local).delta(local / 4, 5) >= worst_exact_delta(law, local / 4, 5)


@pytest.mark.parametrize("local", [1e-6, 0.01, 15, 30])
@pytest.mark.parametrize(("devices", "delta"), [(1, 1e-30), (10**10, 1e-30), (10**10, 0.5)])
def test_extremes_stay_between_zero_and_the_local_epsilon(local, devices, delta):
    assert 0 <= shuffled_epsilon(clones(local), devices, delta) <= local


def test_the_shortest_list_is_the_worst_for_randomized_response():
    losses = [shuffled_epsilon(blanket(3, Favoured(1 / size, 0)), 5000) for size in (2, 3, 9, 99)]
    assert losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("repeats", [1, 3])
def test_solved_local_epsilon_meets_the_target_and_wastes_little(repeats):
    local = local_epsilon_for(1, 10**5, repeats=repeats)
    assert 0.995 < shuffled_epsilon(clones(local), 10**5, repeats=repeats) <= 1 + 1e-6


@pytest.mark.parametrize(
    ("local", "devices", "delta", "cause"),
    [
        (math.nan, 10, 1e-6, "epsilon"),
        (math.inf, 10, 1e-6, "epsilon"),
        (1e308, 10, 1e-6, "epsilon"),
        (-1, 10, 1e-6, "epsilon"),
        (1, 0, 1e-6, "devices"),
        (1, 10, 0, "delta"),
        (1, 10, 1, "delta"),
    ],
)
def test_bad_input_names_its_cause(local, devices, delta, cause):
    with pytest.raises(HubbubError, match=cause):
        shuffled_epsilon(clones(local), devices, delta)
