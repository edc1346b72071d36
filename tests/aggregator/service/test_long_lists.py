"""Scoring more candidates than one process should, with the thresholds lowered."""

import socket

import pytest

from hubbub_aggregator import executors
from hubbub_aggregator.frequencies import counting
from hubbub_aggregator.service import AggregatorSettings, inquiry
from tests.support.cluster import run_cluster
from tests.support.servers import run_servers
from tests.support.service_plan import write_plan

CANDIDATES = ["tides", *(f"word {number}" for number in range(500))]


def score(servers, **query):
    url = f"{servers.aggregator_url}/v1/metrics/query/score"
    return servers.http.post(url, json={"candidates": CANDIDATES}, params=query)


def serving(folder, scheduler=None):
    return run_servers(
        write_plan(folder), folder, aggregator=AggregatorSettings(scheduler=scheduler)
    )


def test_a_dask_cluster_gives_the_local_result(tmp_path, monkeypatch):
    with serving(tmp_path) as servers:
        servers.upload("query", ["tides"] * 2000)
        servers.settle()
        local = score(servers).json()["estimates"]
    assert local[0]["value"] == "tides"

    monkeypatch.setattr(counting, "LOOK_UPS_PER_TASK", 2000)
    with run_cluster(workers=1) as cluster, serving(tmp_path, cluster.address) as servers:
        assert score(servers).json()["estimates"] == local


def test_a_cluster_that_is_down_fails_only_the_long_lists(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "LOOK_UPS_PER_TASK", 2000)
    monkeypatch.setattr(executors, "CLUSTER_TIMEOUT_SECONDS", 0.2)
    # Bound but not listening, so the port is ours and refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with serving(tmp_path, f"tcp://127.0.0.1:{closed.getsockname()[1]}") as servers:
            servers.upload("query", ["news"] * 200)
            servers.settle()
            response = score(servers)
            assert (response.status_code, response.json()["reason"]) == (503, "workers_unavailable")
            assert servers.get("/v1/metrics/query/estimates")["enough_data"]


@pytest.mark.parametrize(("top", "status"), [(0, 422), (101, 422), (100, 200)])
def test_an_answer_has_a_bounded_number_of_rows(tmp_path, monkeypatch, top, status):
    monkeypatch.setattr(inquiry, "MAX_ROWS", 100)
    with serving(tmp_path) as servers:
        assert score(servers, top=top).status_code == status
