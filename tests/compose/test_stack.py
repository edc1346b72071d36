"""One stack, taken through its life in the order of this file."""

import json
import os
import re
import time
from collections import Counter

import httpx
import pytest

from hubbub_sim.scoring import score
from tests.compose.stack import Stack, compose_command
from tests.support.stand_ins import build_stand_ins, run
from tests.support.truth import assert_near_truth

pytestmark = [pytest.mark.compose, pytest.mark.timeout(3600)]

DEVICES = 200_000
RATE_LIMIT = 5
PROFILES = ("--profile=shuffle", "--profile=dask")

CONNECT = """
import json, socket, sys
def opens(address, port):
    with socket.socket() as connection:
        connection.settimeout(1)
        return connection.connect_ex((address, port)) == 0
print(json.dumps([a for a in sys.argv[1:] if any(opens(a, port) for port in (8000, 5432))]))
"""
SCRAPE = """
import sys, urllib.request
lines = urllib.request.urlopen("http://127.0.0.1:8000/metrics").read().decode().splitlines()
print(next(line.split()[1] for line in lines if line.startswith(sys.argv[1])))
"""
STUFF_THE_BALLOT = """
import httpx, json
claims = ({"X-Forwarded-For": f"192.0.2.{number}"} for number in range(30))
posts = (httpx.post("http://proxy:8000/v1/reports", json={}, headers=claim) for claim in claims)
print(json.dumps([response.status_code for response in posts]))
"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    command = compose_command()
    if command is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("needs Docker and Compose")
    images = {} if "HUBBUB_OFFICIAL_IMAGES" in os.environ else build_stand_ins()
    settings = {"HUBBUB_DEVICES": str(DEVICES), "HUBBUB_RATE_LIMIT": str(RATE_LIMIT)}
    stack = Stack(command, images | settings, tmp_path_factory.mktemp("compose"))
    try:
        stack.compose("up", "--detach", "--build")
        yield stack
    finally:
        stack.compose(*PROFILES, "down", "--volumes", "--remove-orphans", "--timeout=0")


def counted_and_sent(stack):
    """Reports by metric and day: in the estimates, and acknowledged to any fleet."""
    stack.wait_until(lambda: stack.get("/v1/metrics")["pending"] == 0)
    counted = Counter(
        {
            (metric["name"], day["day"]): day["reports"]
            for metric in stack.get("/v1/metrics")["metrics"]
            for day in metric["days"]
        }
    )
    sent = Counter()
    for cell in stack.truth().cells:
        sent[cell.metric, str(cell.day)] += cell.tally.reports
    return counted, sent


def assert_right_estimates(stack, names):
    truth = stack.truth()
    for name in names:
        body = stack.get(f"/v1/metrics/{name}/estimates?top=0")
        assert_near_truth(score(body, truth.total(name), top=3))


def reachable(stack, container, *services):
    addresses = [address for service in services for address in stack.addresses(service)]
    assert all(addresses)
    return stack.python(container, CONNECT, *addresses)


def test_the_fleet_backfills_a_week_and_keeps_sending(stack):
    stack.wait_for_backfill(stack.containers("fleet")[0])
    listed = {metric["name"]: metric for metric in stack.get("/v1/metrics")["metrics"]}
    assert len(listed["emoji"]["days"]) >= 7
    backfilled = stack.stored()
    stack.wait_until(lambda: stack.stored() > backfilled)


def test_devices_reach_the_proxy_alone(stack):
    fleet = stack.containers("fleet")[0]
    assert len(reachable(stack, fleet, "proxy")) == 1
    assert reachable(stack, fleet, "collector", "aggregator", "postgres") == []


def test_a_device_cannot_choose_the_address_that_is_rate_limited(stack):
    statuses = stack.python(stack.containers("fleet")[0], STUFF_THE_BALLOT)
    assert RATE_LIMIT <= len(statuses) - statuses.count(429) <= 2 * RATE_LIMIT
    url = stack.url("proxy", 8080)
    assert httpx.post(f"{url}/v1/reports", json={}, trust_env=False).status_code == 400


def test_only_loopback_is_published_and_readers_need_the_token(stack):
    for container in stack.containers():
        bindings = stack.inspect(container)["HostConfig"]["PortBindings"] or {}
        assert all(each["HostIp"] == "127.0.0.1" for port in bindings.values() for each in port)
    aggregator, proxy = stack.url("aggregator", 8000), stack.url("proxy", 8080)
    assert httpx.get(f"{aggregator}/v1/metrics", trust_env=False).status_code == 401
    assert httpx.get(f"{proxy}/metrics", trust_env=False).status_code == 404


def test_no_service_runs_as_root_or_shows_a_secret_or_a_device(stack):
    (device,) = stack.addresses("fleet")
    for container in stack.containers():
        details, logs = stack.inspect(container), stack.logs(container)
        assert stack.read_token not in json.dumps(details) + logs
        assert device not in logs.replace(":", " ").split()
        if details["State"]["Running"]:
            status = run("docker", "exec", container, "cat", "/proc/1/status")
            assert re.search(r"^Uid:\s+[1-9]", status, re.MULTILINE), details["Name"]


def test_the_estimates_are_right(stack):
    stack.stop_gracefully(stack.containers("fleet")[0])
    counted, sent = counted_and_sent(stack)
    assert counted == sent
    assert_right_estimates(stack, {name for name, _ in sent})
    hitters = stack.get("/v1/metrics/new_query/heavy-hitters")["estimates"]
    assert "aurora tonight" in [row["value"] for row in hitters]


def test_every_acknowledged_report_is_counted_once_through_faults(stack):
    before = stack.stored()
    fleet = stack.compose("run", "--detach", "--no-deps", "fleet").strip()
    network = f"{stack.name}_devices"

    def kill_a_collector():
        run("docker", "kill", stack.containers("collector")[0])

    def restart_postgres():
        run("docker", "restart", "--time=0", stack.containers("postgres")[0])

    def cut_the_fleet_off():
        run("docker", "network", "disconnect", network, fleet)
        time.sleep(5)
        run("docker", "network", "connect", network, fleet)

    for fault in (kill_a_collector, restart_postgres, cut_the_fleet_off):
        stack.wait_until(lambda: stack.stored() >= before)
        stored = stack.stored()
        stack.wait_until(lambda stored=stored: stack.stored() > stored)
        fault()
        assert "100%" not in stack.logs(fleet), "the backfill ended before the fault struck"
    stack.wait_for_backfill(fleet)
    stack.stop_gracefully(fleet)
    run("docker", "rm", fleet)

    counted, sent = counted_and_sent(stack)
    assert counted == sent
    assert sent.total() > 1.9 * before
    assert_right_estimates(stack, ["emoji", "steps"])


def test_collectors_and_fleets_scale(stack):
    scales = ("--scale=collector=3", "--scale=fleet=2")
    stack.compose(
        "up", "--detach", "--no-deps", *scales, "collector", "fleet", HUBBUB_DEVICES="5000"
    )
    collectors, fleets = stack.containers("collector"), stack.containers("fleet")
    assert (len(collectors), len(fleets)) == (3, 2)
    for collector in collectors:
        stack.wait_until(
            lambda c=collector: stack.inspect(c)["State"]["Health"]["Status"] == "healthy"
        )
        stack.wait_until(
            lambda c=collector: stack.python(c, SCRAPE, "hubbub_accepted_reports_total")
        )
    for fleet in fleets:
        stack.wait_until(lambda fleet=fleet: "%" in stack.logs(fleet))
        stack.stop_gracefully(fleet)
    counted, sent = counted_and_sent(stack)
    assert counted == sent


def test_shuffled_devices_have_no_route_to_a_collector_and_are_counted(stack):
    services = ("shuffler", "shuffled-fleet")
    stack.compose(
        *PROFILES, "up", "--detach", "--no-deps", *services, HUBBUB_SHUFFLED_DEVICES="2000"
    )
    (fleet,) = stack.containers("shuffled-fleet")
    stack.wait_for_backfill(fleet)
    assert len(reachable(stack, fleet, "shuffler")) == 1
    assert reachable(stack, fleet, "proxy", "collector", "aggregator", "postgres") == []
    stack.stop_gracefully(fleet)

    # A report that comes after its pool has left waits in the shuffler for company.
    truth = stack.truth().total("shuffled_emoji")
    (shuffler,) = stack.containers("shuffler")

    def accounted_for():
        body = stack.get("/v1/metrics/shuffled_emoji/estimates?top=0")
        held = stack.python(shuffler, SCRAPE, "hubbub_shuffler_held_reports")
        return held < 0.1 * truth.reports and body["reports"] + held == truth.reports

    stack.wait_until(accounted_for)
    body = stack.get("/v1/metrics/shuffled_emoji/estimates?top=0")
    leader = body["estimates"][0]
    # About six standard errors.
    assert leader["share"] == pytest.approx(truth.count(leader["value"]) / truth.active, abs=0.025)
    assert body["shuffle"]["epsilon"] < body["epsilon"]


def test_a_crowd_on_the_dask_cluster_equals_a_local_one(stack):
    stack.compose(*PROFILES, "up", "--detach", "--no-deps", "scheduler", "worker")
    crowd = (*PROFILES, "run", "--rm", "-T", "--no-deps")
    simulate = ("crowd", "hubbub", "simulate", "--devices=5000", "--seed=1", "--format=json")
    on_dask = json.loads(stack.compose(*crowd, *simulate))
    local = json.loads(stack.compose(*crowd, "-e", "HUBBUB_SCHEDULER=", *simulate))
    assert on_dask["metrics"] == local["metrics"]
    assert "Receive client connection" in stack.logs(stack.containers("scheduler")[0])
