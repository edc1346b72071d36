"""Advice against what simulated fleets really get."""

import pytest

from hubbub.plan import parse_plan
from hubbub_aggregator.advice import advise_plan
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.mechanisms import CASES
from tests.support.plans import counters_of, plan_text
from tests.support.simulated_error import advised_and_simulated

# A root mean square of 1,000 normal errors is off by 10% about once in 100,000 times.
SAMPLES = 1000
# Short lists need a fleet for every few errors. Emoji go through the same mechanisms.
QUICK_CASES = [case for case in CASES if case.kind not in ("flag", "choice")]


@pytest.mark.parametrize("case", QUICK_CASES, ids=str)
def test_the_advised_error_is_within_a_tenth_of_the_simulated_one(case):
    devices = 1000 if case.kind in ("number", "vector") else 20_000
    advised, simulated = advised_and_simulated(case, 4, devices, SAMPLES, quick=True)
    assert advised == pytest.approx(simulated, rel=0.1)


@pytest.mark.parametrize("name", ["text-rappor", "discover-prefix"])
def test_advice_counts_collisions_where_randomization_adds_little(name):
    (case,) = (case for case in CASES if str(case) == name)
    advised, simulated = advised_and_simulated(case, 8, 50_000, SAMPLES)
    assert advised == pytest.approx(simulated, rel=0.1)


def test_a_value_at_the_detectable_share_is_found_about_half_the_time():
    devices, runs = 20_000, 100
    plan = parse_plan(plan_text(f'kind = "choice"\nvalues = {list(range(300))}', epsilon=2))
    metric = plan.metrics["m"]
    holders = round(devices * advise_plan(plan, devices)[0].detectable_share)
    found = 0
    for seed in range(runs):
        counters = counters_of(metric.definition, {"0": holders, None: devices - holders}, seed)
        rows = estimate(Question(metric, [Sketch(metric.definition, counters)])).estimates
        found += any(row.significant for row in rows if row.value == "0")
    # Fair coins stray further once in 30,000 times.
    assert abs(found - runs / 2) <= 20
