"""Where the crowd runs changes no result."""

import subprocess
import sys

from hubbub_sim import simulation
from tests.support.cluster import run_cluster
from tests.support.command import hubbub_json
from tests.support.plans import plan_text

KEYS = 'kind = "emoji"\nmechanism = "cms"\nby = ["os"]\n[segments]\nos = ["a", "b"]'


def test_one_process_a_pool_and_a_cluster_agree(tmp_path, monkeypatch):
    (tmp_path / "plan.toml").write_text(plan_text(KEYS))
    words = ["simulate", f"--plan={tmp_path / 'plan.toml'}", "--seed=3", "--devices=9000"]
    alone = hubbub_json(*words)["metrics"]
    monkeypatch.setattr(simulation, "POOL_ABOVE_BYTES", 0)
    assert hubbub_json(*words)["metrics"] == alone
    with run_cluster() as cluster:
        words.append(f"--scheduler={cluster.address}")
        assert hubbub_json(*words)["metrics"] == alone

        # A cluster that goes away in the middle of a run gets one message.
        command = [sys.executable, "-m", "hubbub_cli", *words, "--devices=100000000", "--days=1"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            run.stderr.readline()
            run.stderr.readline()
            cluster.scheduler.kill()
            said = run.stderr.read()
    assert run.returncode == 1
    assert said.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in said
