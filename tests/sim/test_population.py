import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub_sim.population import apportion
from hubbub_sim.stock import stock_population
from tests.support.plans import metric_with


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(
    st.integers(0, 10**7),
    st.lists(st.sampled_from([0, 1e-9, 0.1, 1 / 3, 7]), min_size=1, max_size=30).filter(any),
    st.integers(0, 100),
)
def test_each_part_is_within_one_of_its_share(count, weights, seed):
    shares = np.array(weights) / sum(weights)
    parts = apportion(count, shares, np.random.default_rng(seed))
    assert parts.sum() == count
    assert np.abs(parts - count * shares).max() < 1 + 1e-6
    assert not parts[shares == 0].any()


def test_a_lone_device_takes_each_value_with_its_chance():
    rng, shares = np.random.default_rng(0), np.array([0.7, 0.05, 0.25])
    mean = np.mean([apportion(1, shares, rng) for _ in range(4000)], axis=0)
    # Five and a half standard deviations of the first.
    assert mean == pytest.approx(shares, abs=0.04)


@pytest.mark.parametrize(
    ("keys", "mean"),
    [
        ('min = 0\nmax = 40000\nunit = "steps"', 8262),
        ('min = 40\nmax = 120\nunit = "bpm"', 66),
        ('min = 0\nmax = 10\nunit = "steps"', 3),
        ("min = -1e15\nmax = 1e15", -4e14),
    ],
)
def test_stock_numbers_follow_the_study_where_it_fits_the_range(keys, mean):
    population = stock_population(metric_with(f'kind = "number"\n{keys}'), ["en"])
    assert np.average(population.values, weights=population.weights) == pytest.approx(mean, 0.01)


@pytest.mark.parametrize("keys", ["max_length = 3", 'discover = true\nalphabet = "0123456789"'])
def test_stock_text_is_valid_for_its_metric(keys):
    metric = metric_with(f'kind = "text"\n{keys}')
    values = stock_population(metric, ["en", "xx"]).values
    assert len(set(values)) == len(values) > 100
    assert all(metric.kind.canonical(value.removesuffix("…")) for value in values)
