"""Whole runs, folded in this process."""

import datetime

import httpx
import pytest

from hubbub.plan import parse_plan
from hubbub.testing import FakeCollector, ManualClock
from hubbub_aggregator.truth import load_truth
from hubbub_sim.dishonesty import Attack
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import LocalPipeline
from hubbub_sim.population import TREND_SHARE
from hubbub_sim.simulation import Simulation
from tests.support.mechanisms import CASES
from tests.support.plans import plan_text
from tests.support.truth import assert_near_truth

FRUIT = 'kind = "choice"\nvalues = ["apple", "banana", "cherry", "damson", "elder"]'
BY_LOCALE = 'by = ["locale"]\n[segments]\nlocale = ["en", "ja"]'
TODAY = datetime.date(2027, 3, 7)


def simulated(text, devices, days=1, seed=1, truth=None, today=TODAY, **fleet):
    plan = parse_plan(text)
    with LocalPipeline(plan) as pipeline:
        simulation = Simulation(
            Fleet(plan, devices, **fleet),
            pipeline,
            days,
            seed=seed,
            truth_path=truth,
            clock=ManualClock(today),
        )
        simulation.run()
        return simulation.outcome(top=2)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_mechanism_runs_and_finds_the_truth(case):
    devices = 300_000 if case.kind == "discover" else 20_000
    outcome = simulated(plan_text(case.keys, 6), devices, sdk_devices=1, offline_share=0)
    (score,) = outcome.metrics
    assert (outcome.crowd.reports, outcome.sdk.reports) == (devices - 1, 1)
    assert_near_truth(score)


def test_a_seed_repeats_a_run_on_any_date():
    text = plan_text(f"{FRUIT}\n{BY_LOCALE}")
    first = simulated(text, 5000, days=3)
    later = simulated(text, 5000, days=3, today=datetime.date(2031, 1, 1))
    assert first.metrics == later.metrics
    assert first.metrics != simulated(text, 5000, days=3, seed=2).metrics


def test_sdk_devices_alone_report_what_the_truth_says():
    """At this epsilon a report is its value, but for one in 100,000."""
    outcome = simulated(plan_text(FRUIT, 14), 30, days=5, sdk_devices=30)
    (score,) = outcome.metrics
    assert outcome.crowd.reports == 0
    assert 120 <= outcome.sdk.reports == score.reports <= 150
    for figure in (score.active, *score.figures):
        assert figure.estimate == pytest.approx(figure.truth, abs=1.5)


def test_sdk_devices_outlast_a_collector_that_asks_them_to_wait(monkeypatch, caplog):
    refusals = [httpx.Response(503, headers={"Retry-After": "1"}) for _ in range(2)]
    accept = FakeCollector.handle_request
    monkeypatch.setattr(
        FakeCollector,
        "handle_request",
        lambda self, request: refusals.pop() if refusals else accept(self, request),
    )
    outcome = simulated(plan_text(FRUIT), 2, sdk_devices=2, offline_share=0)
    assert outcome.sdk.reports == outcome.metrics[0].reports == 2
    assert caplog.text.count("Trying again") == 1


def test_a_trend_starts_mid_week_and_locales_differ(tmp_path):
    text = plan_text(f'kind = "emoji"\n{BY_LOCALE}')
    simulated(text, 20_000, days=7, truth=tmp_path)
    truth = load_truth(tmp_path)
    days = [truth.total("m", day, day) for day in sorted({cell.day for cell in truth.cells})]
    shares = [day.count("🌌") / day.active for day in days]
    assert shares == pytest.approx([TREND_SHARE * n / 4 for n in (0, 0, 0, 1, 2, 3, 4)], abs=2e-3)
    english, japanese = (truth.total("m", segment={"locale": code}) for code in ("en", "ja"))
    assert english.count("😂") / english.active > 1.5 * japanese.count("😂") / japanese.active


def test_devices_that_stay_offline_are_missing_from_the_last_days(tmp_path):
    simulated(plan_text(FRUIT), 100_000, days=3, truth=tmp_path, offline_share=0.5)
    reports = [cell.tally.reports for cell in load_truth(tmp_path).cells]
    # 1,000 is six standard deviations.
    assert reports == pytest.approx([87_500, 75_000, 50_000], abs=1000)


def test_slots_tiers_and_caps_shape_what_is_sent():
    category = "4\nreports_per_day = 2\ntiers = [2]\nepsilon_per_90_days = 180"
    outcome = simulated(plan_text(FRUIT, category), 100_000, offline_share=0)
    # Four in five devices report on half of all days, and the stricter fifth on every day.
    assert outcome.crowd.reports == pytest.approx(2 * 100_000 * (0.8 / 2 + 0.2), abs=2000)
    assert_near_truth(outcome.metrics[0])


def test_an_idle_fleet_reports_all_the_same():
    (score,) = simulated(plan_text(FRUIT), 10_000, active_share=0, offline_share=0).metrics
    assert (score.reports, score.active.truth, score.figures) == (10_000, 0, [])


def test_a_forger_counts_for_more_than_a_liar():
    text = plan_text('kind = "emoji"')

    def gain(forged):
        attack = Attack.parse(parse_plan(text), "m", "🦑", 5000, forged)
        outcome = simulated(text, 50_000, attacks=[attack])
        (figure,) = (figure for figure in outcome.metrics[0].figures if figure.name == "🦑")
        assert outcome.dishonest.reports == 5000
        return (figure.estimate - figure.truth) / 5000

    assert gain(forged=False) == pytest.approx(1, abs=0.15)
    assert gain(forged=True) > 1.7
