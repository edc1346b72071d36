"""Advice on a metric that does not exist yet."""

from typing import get_args

import pytest

from hubbub.plan import load_plan
from hubbub_aggregator.accounting import clones, shuffled_epsilon
from hubbub_aggregator.advice import Scenario, advise, advise_plan
from hubbub_aggregator.advice.scenario import Subject


@pytest.mark.parametrize("kind", get_args(Subject))
def test_the_plan_entry_loads_and_gets_the_same_advice(kind, tmp_path):
    scenario = Scenario(kind=kind, epsilon=2.5, days=3, active_share=0.5)
    advice = advise(scenario)
    for name in ("values.txt", "candidates.txt"):
        (tmp_path / name).write_text("".join(f"v{value}\n" for value in range(scenario.size)))
    (tmp_path / "plan.toml").write_text(f'name = "advised"\n{advice.plan_entry}')
    plan = load_plan(tmp_path / "plan.toml")
    (row,) = advise_plan(plan, scenario.devices, active_share=0.5, days=3)
    assert row.mechanism == advice.recommended
    assert row.detectable_share == pytest.approx(advice.mechanisms[0].detectable_share)


@pytest.mark.parametrize("kind", ["emoji", "number", "vector"])
def test_the_devices_needed_meet_the_goal_and_far_fewer_do_not(kind):
    needed = advise(Scenario(kind=kind, devices=10, goal=0.002)).mechanisms[0].devices_needed
    assert advise(Scenario(kind=kind, devices=needed, goal=0.002)).meets_goal
    short = advise(Scenario(kind=kind, devices=int(needed * 0.85), goal=0.002))
    assert (short.meets_goal, short.headline) == (False, "This fleet is too small.")


def test_the_recommendation_follows_the_size_of_the_list():
    picks = [advise(Scenario(kind="choice", domain=size)).recommended for size in (5, 5000)]
    assert picks == ["rr", "projective"]


def test_a_number_gets_its_default_mechanism_unless_that_misses_the_goal():
    picks = [advise(Scenario(kind="number", goal=goal)).recommended for goal in (0.01, 0.0001)]
    assert picks == ["square_wave", "piecewise"]


def test_a_fleet_under_min_reports_is_too_small_however_little_noise_it_has():
    advice = advise(Scenario(kind="flag", devices=50, epsilon=14, goal=0.5))
    assert not advice.meets_goal
    assert advice.mechanisms[0].devices_needed == 100


def test_the_shuffled_model_keeps_the_same_promise():
    local, shuffled, central = advise(Scenario(epsilon=1, devices=1_000_000)).trust_models
    assert 0.98 < shuffled_epsilon(clones(shuffled.local_epsilon), 1_000_000) <= 1
    assert local.stderr > 30 * shuffled.stderr > 30 * central.stderr


@pytest.mark.parametrize("kind", get_args(Subject))
@pytest.mark.parametrize(("epsilon", "devices"), [(0.01, 1), (14, 10**10)])
def test_the_extremes_get_an_answer(kind, epsilon, devices):
    advice = advise(Scenario(kind=kind, epsilon=epsilon, devices=devices))
    assert advice.meets_goal == (devices > 1)
    assert all(0 < row.stderr < float("inf") for row in advice.mechanisms)
