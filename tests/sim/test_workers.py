"""Where the crowd runs changes no result."""

import time

import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator.executors import Workers
from hubbub_sim import simulation
from tests.support.cluster import run_cluster
from tests.support.command import hubbub_json
from tests.support.plans import plan_text

KEYS = 'kind = "emoji"\nmechanism = "cms"\nby = ["os"]\n[segments]\nos = ["a", "b"]'


def test_one_process_a_pool_and_a_cluster_agree_and_a_lost_cluster_is_named(tmp_path, monkeypatch):
    (tmp_path / "plan.toml").write_text(plan_text(KEYS))
    words = [
        "simulate",
        f"--plan={tmp_path / 'plan.toml'}",
        "--seed=3",
        "--devices=3000",
        "--days=2",
    ]
    alone = hubbub_json(*words)["metrics"]
    monkeypatch.setattr(simulation, "POOL_ABOVE_BYTES", 0)
    assert hubbub_json(*words)["metrics"] == alone
    with run_cluster() as cluster:
        words.append(f"--scheduler={cluster.address}")
        assert hubbub_json(*words)["metrics"] == alone

        with Workers(cluster.address) as workers:
            results = workers.map(time.sleep, [0, 600, 600])
            next(results)
            cluster.scheduler.kill()
            with pytest.raises(HubbubError, match="lost the connection"):
                next(results)
