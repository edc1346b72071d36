"""Runs against real services."""

import socket
import threading

import pytest

from hubbub.errors import HubbubError
from hubbub.plan import parse_plan
from hubbub.testing import ManualClock
from hubbub_sim import simulation as simulation_module
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import LocalPipeline, RemotePipeline, Services
from hubbub_sim.simulation import Simulation
from tests.support.plans import plan_text
from tests.support.servers import run_servers, wait_until
from tests.support.shuffling import TOKEN, run_chain, shuffled_plan
from tests.support.truth import assert_near_truth

TEXT = plan_text('kind = "text"\nby = ["locale"]\n[segments]\nlocale = ["en"]')
PLAN = parse_plan(TEXT)


@pytest.fixture
def servers(tmp_path):
    with run_servers(PLAN, tmp_path, clock=ManualClock()) as servers:
        yield servers


def pipeline_to(servers, plan=PLAN, **changes):
    services = {
        "collector": servers.collector_url,
        "relay_token": servers.relay_token,
        "aggregator": servers.aggregator_url,
    }
    return RemotePipeline(plan, Services(**services | changes))


def outcome_of(pipeline, clock, days=2, sdk_devices=0, devices=5000):
    with pipeline:
        fleet = Fleet(pipeline.plan, devices, sdk_devices)
        simulation = Simulation(fleet, pipeline, days, seed=1, clock=clock)
        simulation.run()
        return simulation.outcome(top=2)


def test_the_services_publish_what_a_local_run_does_and_count_a_repeat_once(servers):
    local = outcome_of(LocalPipeline(PLAN), servers.clock)
    for _ in range(2):
        (score,) = outcome_of(pipeline_to(servers), servers.clock).metrics
        assert score.reports == local.metrics[0].reports
        assert [figure.estimate for figure in score.figures] == pytest.approx(
            [figure.estimate for figure in local.metrics[0].figures]
        )


def test_sdk_devices_upload_beside_the_crowd(servers):
    outcome = outcome_of(pipeline_to(servers), servers.clock, sdk_devices=4)
    assert 0 < outcome.sdk.reports <= 8
    assert outcome.metrics[0].reports == outcome.crowd.reports + outcome.sdk.reports
    assert_near_truth(outcome.metrics[0])


def test_a_living_fleet_keeps_pace_with_the_clock_across_midnight(servers, monkeypatch):
    monkeypatch.setattr(simulation_module, "TICK_SECONDS", 0.01)

    def by_day():
        return [day["reports"] for day in servers.get("/v1/metrics")["metrics"][0]["days"]]

    with pipeline_to(servers) as pipeline:
        fleet = Fleet(PLAN, 4000, offline_share=0)
        simulation = Simulation(fleet, pipeline, 2, clock=servers.clock)
        living = threading.Thread(target=simulation.live)
        living.start()
        try:
            wait_until(lambda: by_day() == [4000, 2000])
            servers.clock.advance(days=0.75)
            wait_until(lambda: by_day() == [4000, 4000, 1000])
        finally:
            pipeline.stop.set()
            living.join()
        assert_near_truth(simulation.outcome(top=1).metrics[0])


def test_a_stop_during_an_upload_leaves_its_reports_in_the_truth(servers, monkeypatch):
    with pipeline_to(servers) as pipeline:
        upload = pipeline.transport.handle_request
        monkeypatch.setattr(
            pipeline.transport, "handle_request", lambda post: pipeline.stop.set() or upload(post)
        )
        simulation = Simulation(Fleet(PLAN, 4000), pipeline, 2, clock=servers.clock)
        simulation.live()
        (score,) = simulation.outcome().metrics
    assert 0 < score.sent == score.reports


@pytest.mark.parametrize(
    ("text", "days", "changes", "cause"),
    [
        (TEXT.replace('"test"', '"another"'), 1, {}, 'serves the plan "test"'),
        (TEXT.replace("epsilon = 4", "epsilon = 3"), 1, {}, 'defines "m" otherwise'),
        (TEXT, 9, {}, "--days 8"),
        (TEXT, 1, {"relay_token": "wrong"}, "HUBBUB_RELAY_TOKEN"),
        (TEXT, 1, {"relay_token": None}, "HUBBUB_RELAY_TOKEN"),
    ],
    ids=["plan", "definition", "days", "wrong token", "no token"],
)
def test_a_run_that_cannot_work_sends_nothing(servers, text, days, changes, cause):
    with pytest.raises(HubbubError, match=cause):
        outcome_of(pipeline_to(servers, parse_plan(text), **changes), servers.clock, days)
    listing = servers.get("/v1/metrics")
    assert listing["pending"] == listing["metrics"][0]["reports"] == 0


def test_a_wrong_address_is_named(servers):
    with pytest.raises(HubbubError, match="is it a Hubbub collector"):
        outcome_of(pipeline_to(servers, collector=servers.aggregator_url), servers.clock)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(HubbubError, match="cannot reach the collector"):
            outcome_of(pipeline_to(servers, collector=url), servers.clock)


def test_a_shuffled_run_waits_for_the_pools_that_are_large_enough_to_leave(tmp_path):
    """One device in ten has the locale "other", which is below the minimum batch."""
    plan = shuffled_plan(tmp_path, min_batch=100)
    with run_chain(plan, tmp_path) as chain:
        servers, shuffler = chain.servers, chain.shufflers[0]
        pipeline = pipeline_to(servers, plan, shuffler=shuffler.url, shuffler_token=TOKEN)
        (score,) = outcome_of(pipeline, servers.clock, days=1, devices=600).metrics
        assert 0 < shuffler.census().held == score.sent - score.reports < 100
    with pytest.raises(HubbubError, match="--shuffler"):
        pipeline_to(servers, plan)
