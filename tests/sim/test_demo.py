"""`hubbub demo`, as a process."""

import json
import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from hubbub.plan import load_plan
from hubbub.sealing import Keyring
from hubbub_sim.demo.plan import write_compose_plans
from hubbub_sim.simulation import Outcome
from tests.support.truth import assert_near_truth

DEMO = [sys.executable, "-m", "hubbub_cli", "demo", "--aggregator-port=0"]


def test_the_demo_finds_the_truth_serves_it_and_leaves_nothing_behind(tmp_path):
    with subprocess.Popen(
        [*DEMO, "--collector-port=0", "--devices=60000", "--days=2", "--format=json"],
        env=os.environ | {"TMPDIR": str(tmp_path), "HUBBUB_DB": str(tmp_path / "real.db")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            outcome = Outcome.model_validate(json.loads(demo.stdout.readline()))
            said = "".join(
                iter(demo.stderr.readline, "Ctrl-C stops the demo and deletes its data.\n")
            )
            dashboard = re.search(r"Dashboard: (\S+)", said)[1]
            assert httpx.get(dashboard, trust_env=False).status_code == 200
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait() == 0

    scores = {score.metric: score for score in outcome.metrics}
    trend = [figure for figure in scores["new_query"].figures if figure.name == "aurora tonight"]
    assert trend[0].low > 0
    for name, score in scores.items():
        if name != "new_query":
            assert_near_truth(score)
    assert len(scores["habits"].figures) == 6
    assert outcome.sdk.reports > 0
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(dashboard, trust_env=False)


def test_a_port_in_use_gets_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--collector-port={taken.getsockname()[1]}"
        demo = subprocess.run([*DEMO, port], capture_output=True, text=True)
    (message,) = demo.stderr.splitlines()
    assert demo.returncode == 1
    assert "already in use" in message
    assert "--collector-port" in message


def test_the_servers_of_the_compose_stack_take_both_fleets(tmp_path):
    write_compose_plans(tmp_path, *(Keyring.add_key(tmp_path / name) for name in "ab"))
    servers, direct, shuffled = (
        {
            name: (metric.definition.digest, metric.shuffled)
            for name, metric in load_plan(tmp_path / f"{plan}.toml").metrics.items()
        }
        for plan in ("plan", "direct", "shuffled")
    )
    assert servers == direct | shuffled
    assert {is_shuffled for _, is_shuffled in shuffled.values()} == {True}
