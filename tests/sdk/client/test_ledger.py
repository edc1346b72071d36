"""No day has a second budget."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub import PlanError
from hubbub.plan import parse_plan
from tests.support.devices import CLEAR, FIRST_DAY, Installation, device_plan, letters_in


@pytest.mark.parametrize(
    "epsilon", ["nan", "inf", "-inf", "0", "-1", "1000", "1e-9", "true", '"4"']
)
def test_a_plan_with_a_senseless_epsilon_is_refused_by_key(epsilon):
    with pytest.raises(PlanError, match=r"categories\.c.*daily_epsilon"):
        parse_plan(device_plan(f"daily_epsilon = {epsilon}"))


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("tiers = [4]", "tiers"),
        ("tiers = [0.001]", "tiers"),
        ("epsilon_per_90_days = 3", "epsilon_per_90_days"),
        ("lifetime_epsilon = nan", "lifetime_epsilon"),
        ("reports_per_day = 0", "reports_per_day"),
    ],
)
def test_limits_that_cannot_be_kept_are_refused_by_key(line, key):
    with pytest.raises(PlanError, match=key):
        parse_plan(device_plan(f"daily_epsilon = 4\n{line}"))


@pytest.mark.parametrize(("epsilon", "parts"), [(0.3, 3), (1, 11)])
def test_a_budget_in_parts_gives_exactly_that_many_reports(app, epsilon, parts):
    app.plan = device_plan(f"daily_epsilon = {epsilon}\nreports_per_day = {parts}")
    assert len(app.send_day(*"abc" * 20)) == parts
    assert epsilon - 1e-5 < app.budget().today.spent <= epsilon


def test_the_budget_shows_spending_by_period_and_nothing_carries_over(app):
    assert app.start().budget()["c"].status == "open"
    assert (app.budget().today.spent, app.budget().today.left) == (0, 4)
    for gap in (5, 88, 0):
        assert len(app.send_day("a")) == 1
        app.clock.advance(days=gap)
    budget = app.budget()
    assert (budget.status, budget.today.spent, budget.today.left) == ("closed", 4, 0)
    assert (budget.last_90_days.spent, budget.lifetime.spent) == (8, 12)


def test_delta_is_debited_too(app):
    app.plan = device_plan(metric='kind = "number"\nmin = 0\nmax = 9\nmechanism = "gaussian"')
    app.send_day(1)
    assert app.budget().lifetime.delta == pytest.approx(1e-6, rel=0.01)


@pytest.mark.parametrize(
    "edited",
    [
        device_plan(),
        device_plan("daily_epsilon = 8\nreports_per_day = 2"),
        device_plan(metric='kind = "flag"').replace("metrics.m", "metrics.other"),
        device_plan().replace("categories.c", "categories.d").replace('y = "c"', 'y = "d"'),
    ],
    ids=["restart", "raised", "new metric", "renamed category"],
)
def test_a_restart_or_plan_edit_gives_no_second_budget(app, edited):
    app.send_day("a")
    app.plan = edited
    assert app.send_day("a") == []
    app.clock.advance(days=1)
    assert app.send_day("a") != []


def test_a_lowered_budget_applies_today(app):
    app.start().close()
    app.plan = device_plan("daily_epsilon = 1")
    assert len(app.send_day("a")) == 1
    assert app.budget().today.spent == 1


def test_slots_from_before_a_plan_edit_keep_their_own_digest(app):
    app.plan = device_plan(CLEAR)
    with app.start() as client:
        client.record("m", "c")
    app.plan = app.plan.replace('"a", "b", "c"', '"c", "b"')
    [envelope] = app.send_day("b")
    assert envelope.digest == client.plan.metrics["m"].definition.digest
    assert letters_in([envelope]) == ["c"]


def test_opting_out_and_in_gives_no_second_budget(app):
    app.send_day("a")
    app.start(consent=False).close()
    assert app.send_day("a") == []


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed here")
def test_a_time_zone_change_gives_no_second_budget(app, monkeypatch):
    try:
        for zone in ("AAA+12", "BBB-14"):
            monkeypatch.setenv("TZ", zone)
            time.tzset()
            app.send_day("a")
    finally:
        monkeypatch.undo()
        time.tzset()
    assert [envelope.day for envelope in app.collector.envelopes] == [FIRST_DAY]


@pytest.mark.parametrize("days", [1, 7, 8, 400, 20_000])
def test_setting_the_clock_back_gives_no_second_budget(app, days):
    app.send_day("a")
    app.clock.advance(days=-days)
    assert app.send_day("a") == []
    assert app.budget().status == "paused"
    app.clock.advance(days=days)
    assert app.send_day("a") == []
    app.clock.advance(days=1)
    assert len(app.send_day("a")) == 1


def test_a_boot_with_no_date_loses_nothing(app):
    app.plan = device_plan(CLEAR)
    with app.start() as client:
        client.record("m", "b")
    real, app.clock.now = app.clock.now, 100
    app.start().close()
    app.clock.now = real
    assert letters_in(app.send_day()) == ["b"]


def test_a_jump_of_a_year_and_back_causes_no_burst_and_a_visible_pause_of_a_day(app):
    app.send_day("a")
    app.clock.advance(days=365)
    app.collector.online = False
    app.send_day("a")
    app.collector.online = True
    app.clock.advance(days=-364)
    assert app.send_day("a") == []
    assert app.budget().status == "paused"
    for _ in range(3):
        app.clock.advance(days=1)
        assert len(app.send_day("a")) == 1
    assert app.start().diagnostics().dropped == {"wrong_clock": 1}


STEPS = st.one_of(
    st.sampled_from(["record", "tick", "close_day", "flush", "restart", "out", "in", "strict"]),
    st.sampled_from([-400, -9, -1, -0.5, 0.3, 0.5, 1, 3, 400]),
)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.lists(STEPS, min_size=10, max_size=30))
def test_no_history_overspends_a_day_or_a_cap(tmp_path_factory, steps):
    category = "daily_epsilon = 4\nreports_per_day = 2\ntiers = [1]\nepsilon_per_90_days = 300"
    app = Installation(tmp_path_factory.mktemp("state"), device_plan(category))
    client = app.start()
    for step in (*steps, "close_day", "flush"):
        match step:
            case "record":
                client.record("m", "a")
            case "restart":
                client = app.start(consent=None)
            case "out" | "in":
                client.set_consent(step == "in")
            case "strict":
                client.set_tier("c", 1)
            case str():
                getattr(client, step)()
            case _:
                app.clock.advance(days=step)
    assert client.diagnostics().problem is None
    costs = {each.digest: each.epsilon for each in client.plan.metrics["m"].definitions.values()}
    spent = {}
    for envelope in app.collector.envelopes:
        spent[envelope.day] = spent.get(envelope.day, 0) + costs[envelope.digest]
    assert max(spent.values(), default=0) <= 4
    assert sum(spent.values()) <= client.budget()["c"].lifetime.spent
