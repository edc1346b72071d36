import math

import numpy as np
import pytest
from scipy import stats

from hubbub.errors import HubbubError
from hubbub_aggregator.accounting import clones, composed_epsilon, shuffled_epsilon


@pytest.mark.parametrize(
    ("epsilon", "expected"),
    [(0.1, [2.346, 4.499, 10.314]), (1, [29.99, 75.99, 244.63]), (4, [120, 360, 1460])],
)
def test_a_month_a_quarter_and_a_year(epsilon, expected):
    composed = [composed_epsilon(epsilon, days) for days in (30, 90, 365)]
    assert composed == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize("delta", [1e-6, 1e-11, 1e-12])
@pytest.mark.parametrize(
    ("epsilon", "days"),
    [(0.3, 50), (4, 178), (2, 1000), (0.01, 100_000), (0.015086918787400393, 10_427)],
)
def test_never_below_repeated_randomized_response_nor_above_the_sum(epsilon, days, delta):
    composed = composed_epsilon(epsilon, days, delta)
    truthful = np.arange(days + 1)
    chances = stats.binom.pmf(truthful, days, 1 / (1 + math.exp(-epsilon)))
    losses = (2 * truthful - days) * epsilon
    assert chances @ -np.expm1(np.minimum(composed - losses, 0)) <= delta * (1 + 1e-5)
    assert composed <= epsilon * days


def test_reports_that_use_up_delta_are_refused():
    with pytest.raises(HubbubError, match="use up the total delta"):
        composed_epsilon(1, 30, 1e-6, report_delta=1e-7)


def test_two_unlinkable_reports_cost_far_less_than_two_linked_ones():
    assert shuffled_epsilon(clones(4), 100_000, repeats=2) == pytest.approx(0.246, abs=5e-4)
    assert shuffled_epsilon(clones(8), 100_000) == pytest.approx(2.19, abs=5e-3)


def test_a_crowd_of_one_composes_like_no_shuffling():
    alone = shuffled_epsilon(clones(1), 1, repeats=90)
    assert composed_epsilon(1, 90) <= alone <= composed_epsilon(1, 90) * 1.001
