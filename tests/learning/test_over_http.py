"""Devices, both services, the command and the example, together."""

import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from hubbub.learning import LearningClient, Model
from hubbub.plan import parse_plan
from hubbub_aggregator.service import AggregatorSettings
from hubbub_sim.learning import Course, gap_closed
from hubbub_sim.learning.task import MODEL_SIZE, NextEmojiTask
from tests.support.command import hubbub, hubbub_json
from tests.support.learning import RATE, UPDATES, plan_with_rounds, rounds_plan_text, updates_of
from tests.support.servers import envelope_of, run_servers, wait_until

CURVE = "/v1/metrics/m/learning-curve"


def test_devices_move_the_model_and_then_receive_it(tmp_path):
    plan = plan_with_rounds(updates=12, epsilon=14)
    gradient = np.array([0.6, 0, -0.8])

    def device(name):
        options = {"state_dir": tmp_path / name, "consent": True, "transport": transport}
        return LearningClient(plan, servers.collector_url, **options)

    with run_servers(plan, tmp_path) as servers, httpx.HTTPTransport() as transport:
        for number in range(12):
            with device(str(number)) as client:
                wait_until(lambda: client.contribute("m", lambda weights: gradient + weights))
                client.close_day()
                assert client.flush(60)
        wait_until(
            lambda: servers.http.get(f"{servers.collector_url}/v1/models/m").json()["version"]
        )
        with device("new") as client:
            wait_until(lambda: client.model("m").version == 1)
            # Each coordinate's standard error is 0.085, so this is 5.9 of them.
            assert client.model("m").weights / -RATE == pytest.approx(gradient, abs=0.5)


def test_a_retry_and_a_restart_apply_nothing_twice(plan, tmp_path):
    metric = plan.metrics["m"]

    def envelope(count, label, seed):
        payload = updates_of(metric, [1, 0, 0], count, seed).tobytes()
        return envelope_of(metric, payload, servers.today, {"round": label})

    with run_servers(plan, tmp_path) as servers:
        first, stale = envelope(UPDATES, "0", 1), envelope(20, "0", 2)
        servers.post(first, relay=True).raise_for_status()
        wait_until(lambda: servers.get(CURVE)["version"] == 1)
        servers.post(stale, relay=True).raise_for_status()
    with run_servers(plan, tmp_path) as servers:
        for each in (first, stale, envelope(UPDATES - 1, "1", 3)):
            servers.post(each, relay=True).raise_for_status()
        servers.settle()
        curve = servers.get(CURVE)
        assert (curve["updates_waiting"], curve["stale_waiting"]) == (UPDATES - 1, 20)
        servers.post(envelope(1, "1", 4)).raise_for_status()
        wait_until(lambda: servers.get(CURVE)["version"] == 2)
        rounds = servers.get(CURVE)["rounds"]
        assert [(r["reports"], r["stale"], r["scores"]) for r in rounds] == [
            (UPDATES, 0, {}),
            (2 * UPDATES + 20, 20, {}),
        ]
        url = f"{servers.aggregator_url}/v1/metrics/m/model"
        older = Model.from_json(servers.http.get(url, params={"version": 1}).content)
        assert np.linalg.norm(older.weights) == pytest.approx(rounds[0]["step_norm"])
        assert servers.get("/v1/metrics/m/model")["version"] == 2
        assert servers.http.get(url, params={"version": 3}).json()["reason"] == "unknown_version"


def test_the_collector_shows_models_to_anyone_and_nothing_else(tmp_path):
    plan = parse_plan(rounds_plan_text() + '[metrics.plain]\ncategory="c"\nkind="vector"\nsize=2')
    settings = AggregatorSettings(read_token="a" * 32)
    with run_servers(plan, tmp_path, aggregator=settings) as servers:
        models = f"{servers.collector_url}/v1/models"
        assert Model.from_json(servers.http.get(f"{models}/m").content) == Model.initial("m", 3)
        for name in ("plain", "absent"):
            assert servers.http.get(f"{models}/{name}").json()["reason"] == "no_model"
        assert servers.http.get(servers.aggregator_url + CURVE).status_code == 401


def test_train_learns_from_every_device_and_lies_between_its_baselines():
    curve = hubbub_json("train", "--devices", 15_001, "--rounds", 4)
    first, *_, last = curve["rounds"]
    assert (last["version"], last["reports"], last["stale"]) == (4, 15_001, 500)
    scores = last["scores"]
    assert first["scores"]["private"] < scores["private"] < scores["central DP-SGD"]
    assert scores["central DP-SGD"] < scores["no privacy"]
    assert gap_closed(scores) > 0.4


@pytest.mark.parametrize(("mechanism", "epsilon"), [("gaussian", 8), ("privunit", 0.5)])
def test_train_prints_a_curve_for_the_smallest_fleet(mechanism, epsilon):
    options = ("--devices", 2, "--rounds", 2, "--mechanism", mechanism, "--epsilon", epsilon)
    title, header, *rows = hubbub("train", *options).stdout.splitlines()
    assert "synthetic" in title
    assert "central DP-SGD" in header
    assert [row.split()[:2] for row in rows] == [["1", "1"], ["2", "2"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--devices", 5), "at least 20 devices"), (("--epsilon", "nan"), "epsilon")],
)
def test_train_names_what_is_wrong(options, cause):
    assert cause in hubbub("train", *options, status=1).stderr


def test_every_device_of_a_course_is_in_one_round():
    for devices in (*range(1, 60), 1000, 99_999):
        for rounds in {1, min(2, devices), devices // 2 + 1, min(devices, 100)}:
            course = Course(devices, rounds)
            assert sum(course.on_time + course.late(v) for v in range(rounds)) == devices


def test_the_gradient_is_that_of_the_cross_entropy():
    task, rng = NextEmojiTask(0), np.random.default_rng(0)
    examples, (weights, direction) = task.draw(1, rng), rng.normal(size=(2, MODEL_SIZE))

    def loss(at):
        scores = task.scores(at)
        logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return -logs[examples.previous, examples.following].mean()

    slope = (loss(weights + 1e-5 * direction) - loss(weights)) / 1e-5
    assert task.gradients(weights, examples)[0] @ direction == pytest.approx(slope, abs=1e-3)


def test_the_example_gains_more_from_a_kept_profile_than_from_an_uploaded_one():
    example = Path(__file__).parents[2] / "examples" / "rerank.py"
    output = subprocess.check_output([sys.executable, example, "--devices", "3000"], text=True)
    shared, kept, once, month = (float(line[-5:-1]) for line in output.splitlines()[1:])
    assert shared <= once < month < kept
    assert kept - shared > 3 * (once - shared)
