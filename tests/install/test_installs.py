"""Installs the last commit as users do, in a clean environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.pages import ROOT, aimed_at, sdk_example
from tests.support.servers import run_servers

pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]

SERVER_PACKAGES = {"fastapi", "uvicorn", "sqlalchemy", "alembic", "scipy", "plotly", "cryptography"}


def output(*command, cwd):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def location(source, folder):
    if source == "git":
        # The pip that comes with Python 3.11 takes a URL without a host for a path.
        return "git+" + ROOT.as_uri().replace("file://", "file://localhost")
    output("git", "clone", ROOT, "clone", cwd=folder)
    # By way of a source archive, so that this is complete too.
    output(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=folder)
    shutil.rmtree(folder / "clone")
    return next((folder / "dist").glob("*.whl")).as_uri()


def interpreter(version):
    found = shutil.which(f"python{version}")
    works = found and subprocess.run([found, "--version"], capture_output=True).returncode == 0
    if not works:
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"python{version} is not installed")
    return found


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_the_base_runs_the_sdk_example_and_all_runs_the_demo(version, source, tmp_path):
    def run(program, *arguments):
        return output(tmp_path / "env" / "bin" / program, *arguments, cwd=tmp_path)

    url = location(source, tmp_path)
    output(interpreter(version), "-m", "venv", "env", cwd=tmp_path)
    install = ["pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt"]

    run(*install, f"hubbub @ {url}")
    installed = {each["name"].lower() for each in json.loads(run("pip", "list", "--format=json"))}
    assert not installed & SERVER_PACKAGES
    assert list(tmp_path.glob("env/lib/*/site-packages/hubbub/py.typed"))
    run("hubbub", "init")
    assert "emoji" in run("hubbub", "check")
    with run_servers(tmp_path / "plan.toml", tmp_path) as servers:
        run("python", "-c", aimed_at(servers, sdk_example()))
        servers.settle()
        assert servers.get("/v1/metrics/emoji/estimates")["reports"] == 1
    assert "emoji" in run("hubbub", "inspect", "telemetry")

    run(*install, f"hubbub[all] @ {url}")
    ports = ["--collector-port=0", "--aggregator-port=0"]
    assert "😂" in run("hubbub", "demo", "--devices=20000", "--days=2", "--exit", *ports)
    assert list(tmp_path.glob("env/lib/*/site-packages/hubbub_aggregator/dashboard/static/*.js"))
