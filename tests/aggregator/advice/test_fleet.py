"""Advice on a plan, and the metrics that it flags."""

import re

import pytest

from hubbub.plan import parse_plan
from hubbub_aggregator.advice import advise_plan, check_fleet
from tests.support.plans import plan_text
from tests.support.shuffling import shuffled_plan

EMOJI = plan_text('kind = "emoji"')


def with_category(keys):
    return parse_plan(EMOJI.replace("daily_epsilon = 4", keys))


@pytest.mark.parametrize(
    ("plan", "reports_each"),
    [
        (parse_plan(f'{EMOJI}[metrics.rival]\ncategory = "c"\nkind = "flag"\nweight = 3'), 0.25),
        (with_category("daily_epsilon = 8\nreports_per_day = 2"), 2),
        (with_category("daily_epsilon = 4\nepsilon_per_90_days = 36"), 0.1),
        (with_category("daily_epsilon = 4\nlifetime_epsilon = 292"), 0.1),
    ],
)
def test_weights_slots_and_caps_set_how_many_reports_a_metric_gets(plan, reports_each):
    (alone,) = advise_plan(parse_plan(EMOJI), int(100_000 * reports_each))
    assert advise_plan(plan, 100_000)[0].stderr == pytest.approx(alone.stderr)


@pytest.mark.parametrize(
    ("plan", "devices", "cause"),
    [
        (parse_plan(EMOJI), 20, "under min_reports"),
        (parse_plan(plan_text('kind = "emoji"', epsilon=1)), 5000, "can detect a value once"),
        (parse_plan(plan_text('kind = "number"\nmin = 0\nmax = 9', epsilon=0.5)), 500, "the mean"),
    ],
)
def test_a_hopeless_metric_is_flagged_until_it_has_the_devices_named(plan, devices, cause):
    (problem,) = check_fleet(plan, devices)
    assert problem.startswith("m: the fleet is too small.")
    assert cause in problem
    needed = int(re.search(r"needs about ([\d,]+)", problem)[1].replace(",", ""))
    assert check_fleet(plan, needed) == []


def test_a_batch_that_never_fills_is_flagged_whatever_the_days(tmp_path):
    plan = shuffled_plan(tmp_path, min_batch=5000)
    assert "under min_batch (5,000)" in check_fleet(plan, 4000, days=30)[0]
    assert check_fleet(plan, 5000, days=30) == []
