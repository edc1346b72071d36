"""Each mechanism's bound, against the law that its randomizer really has."""

import math

import numpy as np
import pytest

from hubbub.entropy import Entropy
from hubbub.plan import parse_plan
from hubbub_aggregator.accounting import amplification_of, bound_for, shuffled_epsilon
from tests.support.exact_shuffle import worst_exact_delta
from tests.support.mechanisms import CASES
from tests.support.plans import metric_with, plan_text

FALSE_FAILURE_RATE = 1e-9
SAMPLES = 4000
TWO = 'kind = "choice"\nvalues = ["a", "b"]\n'
SMALL = {
    "rr": TWO,
    "unary": TWO,
    "projective": 'kind = "choice"\nvalues = ["a", "b", "c", "d", "e", "f"]\n',
    "cms": TWO + "settings = { rows = 1, buckets = 4 }\n",
    "hcms": TWO + "settings = { rows = 1, buckets = 4 }\n",
    "rappor": TWO + "settings = { cohorts = 1, bits = 4, p = 0.3, q = 0.5, f = 0.1 }\n",
}
KEYS = '[shuffle]\ncollector_key = "x25519:{}"\nshuffler_keys = ["x25519:{}"]\n'.format(
    "a" * 64, "b" * 64
)


def chances(randomizer, codes, reports):
    picks = range(len(codes))
    return np.exp([randomizer.log_probability(codes, pick, reports) for pick in picks])


@pytest.mark.parametrize("mechanism", SMALL)
def test_never_below_enumeration_of_the_real_randomizer(mechanism):
    metric = metric_with(SMALL[mechanism] + f'mechanism = "{mechanism}"', epsilon=1.2)
    randomizer = metric.definition.randomizer
    codes = randomizer.encode([None, *metric.kind.labels][:4])
    sampled = randomizer.randomize(codes, np.arange(20_000) % len(codes), Entropy.stream(0))
    law = chances(randomizer, codes, np.unique(sampled, axis=0))
    assert law.sum(axis=1) == pytest.approx(1)
    bound = bound_for(metric.definition)
    assert bound.name == "blanket"
    for epsilon in (0.1, 0.6):
        assert bound.delta(epsilon, 3) >= worst_exact_delta(law, epsilon, 3)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_blanket_is_claimed_only_for_a_randomizer_of_its_shape(case):
    metric = case.metric(epsilon=2)
    randomizer, bound = metric.definition.randomizer, bound_for(metric.definition)
    assert (bound is None) == (case.mechanism == "gaussian")
    if bound is None or bound.name == "clones":
        return
    codes = randomizer.encode([*map(metric.kind.canonical, case.values), None])
    reports = randomizer.randomize(codes, np.zeros(SAMPLES, np.intp), Entropy.stream(0))
    own, *others = (randomizer.log_probability(codes, pick, reports) for pick in range(3))
    slack = math.sqrt(math.log(1 / FALSE_FAILURE_RATE) / (2 * SAMPLES))
    for other in others:
        steps = (own - other) / randomizer.epsilon
        assert np.isclose(steps[:, None], [-1, 0, 1], atol=1e-6).any(axis=1).all()
        # The reports that speak for the true value are no commoner than the bound allows.
        assert np.mean(steps > 0.5) <= bound.classes[0].first + slack


def amplification(keys, sizes, category=""):
    text = plan_text(keys).replace("[metrics.m]", f"{category}\n[metrics.m]")
    plan = parse_plan(text + KEYS)
    metric = plan.metrics["m"]
    tiers = list(metric.definitions.values())
    return amplification_of(plan, metric, [(tiers[tier], size) for tier, size in sizes])


def test_each_tier_is_judged_by_its_own_smallest_batch():
    shown = amplification('kind = "flag"', [(0, 9000), (0, 5000), (1, 2000)], "tiers = [0.5]")
    bound = bound_for(metric_with('kind = "flag"').definition)
    assert (shown.smallest_batch, shown.epsilon) == (5000, shuffled_epsilon(bound, 5000))


def test_reports_from_before_shuffling_began_keep_their_local_epsilon():
    shown = amplification('kind = "flag"', [(0, 10**6), (0, 1)])
    assert (shown.smallest_batch, shown.epsilon) == (1, pytest.approx(4, abs=1e-5))


def test_several_reports_a_day_are_pointed_out():
    shown = amplification('kind = "flag"', [(0, 1000)], "reports_per_day = 2")
    assert "sends 2 a day" in shown.assumptions


@pytest.mark.parametrize(
    "keys",
    [
        'kind = "number"\nmin = 0\nmax = 1\nmechanism = "gaussian"',
        TWO + 'mechanism = "rappor"\nsettings = { remember = true }',
    ],
)
def test_nothing_is_claimed_where_no_bound_holds(keys):
    assert amplification(keys, [(0, 10**6)]) is None
