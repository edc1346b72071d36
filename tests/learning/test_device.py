"""Which model a device works on, and what it says of that."""

import subprocess
import sys
from datetime import date

import httpx
import numpy as np
import pytest

from hubbub import HubbubError
from hubbub.learning import LearningClient, Model, clipped_mean
from hubbub.plan import parse_plan
from hubbub.testing import FakeCollector, ManualClock
from tests.support.learning import SIZE, rounds_plan_text
from tests.support.plans import plan_text


class Publisher(FakeCollector):
    """Every weight of a model equals its version."""

    def __init__(self):
        super().__init__()
        self.versions, self.answer, self.fetches = {"m": 21}, None, []

    def handle_request(self, request):
        if request.method == "POST" or not self.online:
            return super().handle_request(request)
        self.fetches.append(request)
        name = request.url.path.rpartition("/")[2]
        weights = np.full(SIZE, self.versions[name], "<f4").tobytes()
        model = Model(metric=name, version=self.versions[name], float32=weights)
        return self.answer or httpx.Response(
            200, content=model.to_json(), headers={"Set-Cookie": "id=1"}
        )

    @property
    def labels(self):
        return [envelope.segment["round"] for envelope in self.envelopes]


class App:
    def __init__(self, plan, folder):
        self.plan, self.folder = plan, folder
        self.server, self.clock = Publisher(), ManualClock(date(2027, 3, 10))

    def start(self, consent=True, **options):
        client = LearningClient(
            self.plan,
            "https://collector.invalid",
            state_dir=self.folder,
            consent=consent,
            background=False,
            clock=self.clock,
            transport=self.server,
            **options,
        )
        client.tick()
        return client


@pytest.fixture
def app(plan, tmp_path):
    return App(plan, tmp_path)


def version_worked_on(client):
    seen = []
    client.contribute("m", lambda weights: seen.append(weights[0]) or np.ones(SIZE))
    return seen[0] if seen else None


def finish_day(client):
    client.close_day()
    assert client.flush()


def test_a_new_device_joins_the_newest_round_on_its_first_day(app):
    with app.start() as client:
        assert version_worked_on(client) == client.model("m").version == 21
        finish_day(client)
        assert version_worked_on(client) is None
        assert client.diagnostics().problem is None
    assert app.server.labels == ["5"]


def test_a_day_keeps_its_model_through_restarts_and_new_versions(app):
    app.start().close()
    app.clock.advance(days=1.499999)
    app.server.versions["m"] = 22
    with app.start() as client:
        assert (version_worked_on(client), client.model("m").version) == (21, 22)
    with app.start() as client, app.start() as other_process:
        assert version_worked_on(client) == version_worked_on(other_process) == 21
        app.clock.advance(seconds=600)
        assert version_worked_on(client) is None
        client.tick()
        assert version_worked_on(client) == 22
        finish_day(client)
    assert sorted(app.server.labels) == ["5", "5", "6"]


def test_an_old_model_still_suggests_but_gets_no_updates(app):
    app.start().close()
    app.clock.advance(days=5)
    app.server.online = False
    with app.start() as client:
        assert (version_worked_on(client), client.model("m").version) == (None, 21)


def test_busy_and_idle_devices_fetch_and_send_alike(plan, tmp_path):
    traffic = []
    for busy in (True, False):
        app = App(plan, tmp_path / str(busy))
        with app.start() as client:
            for day in range(3):
                for _ in range(5 * busy):
                    version_worked_on(client)
                    client.model("m")
                # Just before midnight, when every device's time to fetch has come.
                app.clock.now += 86_399.999 - app.clock.now % 86_400
                finish_day(client)
                app.server.versions["m"] += day
                app.clock.advance(seconds=0.002)
                client.tick()
        sizes = [len(request.content) for request in app.server.requests]
        traffic.append((app.server.labels, sizes, [r.headers.raw for r in app.server.fetches]))
        assert not any("cookie" in request.headers for request in app.server.fetches)
    assert traffic[0] == traffic[1]


def test_without_consent_nothing_is_fetched_or_computed(app):
    with app.start(consent=False) as client:
        client.flush()
        assert version_worked_on(client) is None
        assert client.model("m").weights.tolist() == [0] * SIZE
    assert app.server.fetches == app.server.requests == []


def model_json(metric="m", weights=(1, 2, 3)):
    raw = np.array(weights, "<f4").tobytes()
    return Model.model_construct(metric=metric, version=1, float32=raw).to_json()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, b"<html>Sign in to the Wi-Fi</html>"),
        (200, b" " * 100_000 + model_json()),
        (200, model_json(metric="another")),
        (200, model_json(weights=(1, 2))),
        (200, model_json(weights=(1, np.nan, 3))),
        (200, b'{"metric": "m", "version": 1, "float32": "AAA="}'),
        (503, model_json()),
    ],
    ids=range(7),
)
def test_an_unusable_model_is_refused_and_asked_for_again_after_a_pause(app, status, body):
    app.server.answer = httpx.Response(status, content=iter([body[:50_000], body[50_000:]]))
    with app.start() as client:
        assert "no model that fits" in client.diagnostics().problem
        app.server.answer = None
        client.tick()
        assert version_worked_on(client) is None
        app.clock.advance(seconds=10)
        client.tick()
        assert version_worked_on(client) == 21


def test_a_device_that_never_gets_a_model_still_sends_its_report(app):
    app.server.answer = httpx.Response(404)
    with app.start() as client:
        finish_day(client)
    assert app.server.labels == ["other"]


def test_damaged_copies_are_fetched_again(app):
    app.start().close()
    copies = list((app.folder / "models").iterdir())
    assert len(copies) == 2
    for path in copies:
        path.write_bytes(path.read_bytes()[:20])
    with app.start() as client:
        assert version_worked_on(client) == 21


def test_a_copy_of_format_1_still_opens(app):
    (app.folder / "models").mkdir()
    (app.folder / "models" / "m.latest.json").write_text(
        '{"format":1,"day":20887,"model":{"metric":"m","version":7,"float32":"AADgQAAA4EAAAOBA"}}'
    )
    app.server.online = False
    with app.start() as client:
        assert version_worked_on(client) == 7


def test_each_model_has_its_own_round(tmp_path):
    text = rounds_plan_text()
    second = text[text.index("[categories") :].replace(".c]", ".d]").replace('"c"', '"d"')
    app = App(parse_plan(text + second.replace(".m]", ".n]")), tmp_path)
    app.server.versions["n"] = 2
    with app.start(models_url="https://cdn.invalid/app") as client:
        finish_day(client)
    assert {e.metric: e.segment["round"] for e in app.server.envelopes} == {"m": "5", "n": "2"}
    assert str(app.server.fetches[0].url) == "https://cdn.invalid/app/v1/models/m"


@pytest.mark.parametrize("gradient", [np.ones(SIZE + 1), [1, np.nan, 0], None, "abc"])
def test_a_bad_gradient_is_dropped_and_counted(app, gradient):
    with app.start() as client:
        client.contribute("m", lambda weights: gradient)
        assert client.diagnostics().invalid == {"m": 1}


def test_mistakes_of_the_developer_are_named(app, tmp_path):
    with app.start() as client, pytest.raises(HubbubError, match="with `rounds` are: m"):
        client.model("typo")
    with pytest.raises(HubbubError, match="no metric of this plan has `rounds`"):
        App(parse_plan(plan_text('kind = "flag"')), tmp_path).start()


def test_one_wild_example_counts_no_more_than_another():
    examples = [[[1e200, 0]], [[0, 0.5]], [[0, 0.5]], [[0, 3]]]
    assert clipped_mean(examples, clip=1) == pytest.approx(np.array([[0.25, 0.5]]))
    for nothing in (np.zeros((0, 2)), [[np.inf, 0]]):
        assert np.isnan(clipped_mean(nothing, 1)).all()
    with pytest.raises(HubbubError, match="positive"):
        clipped_mean(examples, 0)


def test_an_app_that_only_counts_imports_nothing_of_learning(tmp_path):
    (tmp_path / "plan.toml").write_text(plan_text('kind = "emoji"'))
    program = """
import sys
from hubbub.testing import RecordingClient
with RecordingClient("plan.toml") as client:
    client.record("m", "\\N{FIRE}")
    client.close_day()
    assert client.flush()
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    ours = [name for name in loaded.split() if name.startswith("hubbub")]
    assert "hubbub.client.upload" in ours
    assert not [n for n in ours if any(word in n for word in ("learning", "vector", "privunit"))]
