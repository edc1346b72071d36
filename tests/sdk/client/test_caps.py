"""Long-run caps, and remembered RAPPOR."""

from itertools import pairwise

import pytest
from scipy import stats

from hubbub import PlanError
from hubbub.plan import parse_plan
from tests.support.devices import Installation, device_plan

REMEMBERED = (
    'kind = "text"\nmechanism = "rappor"\nsettings = {remember = true, bits = 256, cohorts = 1024}'
)


def days_taken(app, days, close=True):
    """Whether the device takes part on each day."""
    client, taken = app.start(), []
    app.collector.online = False
    for _ in range(days):
        client.tick()
        taken.append(client.has_slot("m"))
        if close:
            client.close_day()
        app.clock.advance(days=1)
    return taken


@pytest.mark.parametrize("close", [True, False])
def test_a_90_day_cap_is_used_in_full_and_never_passed(app, close):
    app.plan = device_plan("daily_epsilon = 4\nepsilon_per_90_days = 122")
    taken = days_taken(app, 120, close)
    assert {sum(taken[start : start + 90]) for start in range(31)} == {30}
    assert app.budget().last_90_days.spent <= 120


def test_a_cap_holds_when_the_tier_changes(app):
    app.plan = device_plan("daily_epsilon = 4\ntiers = [1]\nepsilon_per_90_days = 40")
    app.start(tiers={"c": 1})
    days_taken(app, 45)
    app.start(tiers={"c": None})
    days_taken(app, 44)
    assert 30 < app.budget().last_90_days.spent <= 40


def test_a_lifetime_cap_is_never_passed(app):
    app.plan = device_plan("daily_epsilon = 4\nlifetime_epsilon = 14\nlifetime_days = 1")
    assert days_taken(app, 6, close=False) == [True] * 3 + [False] * 3
    budget = app.budget()
    assert (budget.status, budget.lifetime.spent, budget.lifetime.left) == ("resting", 12, 2)


@pytest.mark.parametrize(
    "cap", ["epsilon_per_90_days = 180", "lifetime_epsilon = 1460"], ids=["90 days", "lifetime"]
)
def test_a_fleet_installed_on_one_day_does_not_go_dark_together(tmp_path, cap):
    plan = device_plan(f"daily_epsilon = 4\n{cap}")
    fleet = [days_taken(Installation(tmp_path / str(n), plan), 2) for n in range(50)]
    # Half take part on any day, the first included. Fails by chance once in a million runs.
    for day in zip(*fleet, strict=True):
        assert stats.binomtest(sum(day), 50, 0.5).pvalue > 1e-6 / 4


def test_restarting_buys_no_second_draw(app):
    app.plan = device_plan("daily_epsilon = 4\nlifetime_epsilon = 1460")
    assert len({app.start().has_slot("m") for _ in range(20)}) == 1


def cohorts_of(envelopes):
    return [envelope.reports[:2] for envelope in sorted(envelopes, key=lambda each: each.day)]


@pytest.mark.parametrize("closes_days", [True, False])
def test_a_permanent_response_is_paid_for_once_in_its_period(app, closes_days):
    app.plan = device_plan("daily_epsilon = 4\nremember_days = 3", REMEMBERED)
    for _ in range(5):
        with app.start() as client:
            client.record("m", "firefox")
            if closes_days:
                client.close_day()
        app.clock.advance(days=1)
    app.send_day("firefox")
    cohorts = cohorts_of(app.collector.envelopes)
    assert cohorts == [cohorts[0]] * 3 + [cohorts[3]] * 3
    assert len({envelope.reports for envelope in app.collector.envelopes}) == 6
    assert app.budget().lifetime.spent == 8


def test_later_reports_come_from_the_paid_response_whatever_is_recorded(app):
    app.plan = device_plan(metric=REMEMBERED.replace("bits", "p = 0, q = 1, bits"))
    for events in (["firefox"], [], ["chrome"]):
        app.send_day(*events)
        app.clock.advance(days=1)
    assert all(a.reports == b.reports for a, b in pairwise(app.collector.envelopes))
    assert app.budget().lifetime.spent == 4


def test_a_stable_attribute_recorded_once_serves_the_next_period_too(app):
    keys = REMEMBERED.replace("bits", "p = 0, q = 1, bits")
    app.plan = device_plan("daily_epsilon = 14\nremember_days = 1", keys)
    client = app.start()
    client.record("m", "firefox")
    for _ in range(9):
        client.close_day()
        client.flush()
        app.clock.advance(days=1)
    randomizer = client.plan.metrics["m"].definition.randomizer
    codes = randomizer.encode([None, "firefox"])
    reports = randomizer.split(b"".join(each.reports for each in app.collector.envelopes[1:]))
    idle, held = (randomizer.log_probability(codes, pick, reports).sum() for pick in (0, 1))
    assert held > idle


def test_opting_out_forgets_the_response_and_a_new_one_is_paid_for(app):
    app.plan = device_plan(metric=REMEMBERED)
    app.send_day("firefox")
    app.start(consent=False)
    app.clock.advance(days=1)
    app.send_day("firefox")
    assert app.budget().lifetime.spent == 8


def test_a_permanent_step_that_costs_more_than_a_report_is_refused():
    keys = REMEMBERED.replace("bits", "hashes = 2, f = 0.5, p = 0.5, q = 0.75, bits")
    with pytest.raises(PlanError, match=r"cost epsilon 4\.394"):
        parse_plan(device_plan(metric=keys))
