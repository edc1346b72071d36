"""Numbers, tables and vectors at a strict and a loose epsilon, by every way in."""

import numpy as np
import pytest

from tests.support.command import hubbub, hubbub_json
from tests.support.mechanisms import CASES
from tests.support.servers import run_servers

OURS = [case for case in CASES if case.kind in ("number", "joint", "vector")]
DEVICES = 3000


@pytest.fixture(params=[0.5, 8])
def plan_path(request, tmp_path, monkeypatch):
    tables = (
        f"[categories.{case}]\ndaily_epsilon = {request.param}\n[metrics.{case}]\n"
        f'category = "{case}"\n{case.keys}\n'
        for case in OURS
    )
    (tmp_path / "plan.toml").write_text('name = "test"\n' + "".join(tables))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "plan.toml"


def test_sdk_devices_and_a_crowd_reach_the_estimates_over_http(plan_path):
    with run_servers(plan_path, plan_path.parent) as servers:
        hubbub(
            *("simulate", "--devices", DEVICES, "--days", 1, "--seed", 1, "--offline", 0),
            *("--sdk-devices", 1, "--collector", servers.collector_url),
            env={"HUBBUB_RELAY_TOKEN": servers.relay_token},
        )
        servers.settle()
        for case in OURS:
            body = servers.get(f"/v1/metrics/{case}/estimates")
            assert (body["mechanism"], body["reports"]) == (case.mechanism, DEVICES)


@pytest.mark.parametrize("case", OURS, ids=str)
def test_a_file_is_recovered(plan_path, case):
    """The noise is the system's: 2.5 half-widths of an interval fail once in a million."""
    value, devices = case.values[0], 20_000
    source = "values.npy" if case.kind == "vector" else "values.csv"
    np.save("values.npy", [value] * devices)
    plan_path.with_name("values.csv").write_text(f"value,count\n{value},{devices}\n")
    hubbub("encode", "--metric", case, source, "-o", "out.jsonl")
    body = hubbub_json("decode", "--metric", case, "out.jsonl")
    if case.kind == "number":
        mean = body["mean"]
        assert abs(mean["value"] - value) <= 2.5 * (mean["high"] - mean["low"]) / 2 < 50
    elif case.kind == "joint":
        cell = body["tables"][-1]["cells"][2]
        assert abs(cell["count"] - devices) < 4.9 * cell["stderr"] < devices / 2
    else:
        assert np.abs(np.subtract(body["mean"], value)).max() < 5.2 * body["stderr"] < 1.2
