"""What a person and a developer can see: `hubbub inspect` and `hubbub.testing`."""

import csv
import io
import time

import pytest

from hubbub import HubbubError
from hubbub.plan import parse_plan
from hubbub.testing import RecordingClient
from tests.support.command import hubbub, hubbub_json
from tests.support.devices import device_plan


def test_inspect_shows_the_spending_and_the_exact_requests_and_changes_nothing(app):
    app.clock.now = time.time()
    app.send_day("a")
    body = app.collector.requests[0].content.decode()
    before = {path: path.read_bytes() for path in app.folder.iterdir()}
    found = hubbub_json("inspect", app.folder)
    assert (found["consent"], found["budget"]["c"]["lifetime"]["spent"]) == (True, 4)
    assert [sent["body"] for sent in found["sent"]] == [body]
    assert body in hubbub("inspect", app.folder).stdout
    rows = csv.DictReader(io.StringIO(hubbub("inspect", app.folder, "--format", "csv").stdout))
    assert [row["body"] for row in rows] == [body]
    assert {path: path.read_bytes() for path in app.folder.iterdir()} == before


@pytest.mark.parametrize("output_format", ["table", "json", "csv"])
def test_inspect_finds_the_default_folder_of_a_plan(app, tmp_path, monkeypatch, output_format):
    monkeypatch.setattr("platformdirs.user_state_path", lambda name, author: tmp_path / name)
    app.start(state_dir=None, consent=None)
    (tmp_path / "plan.toml").write_text(app.plan)
    result = hubbub("inspect", "--plan", tmp_path / "plan.toml", "--format", output_format)
    assert ("off" in result.stdout) == (output_format != "csv")


def test_inspect_names_a_wrong_folder_and_a_damaged_state(app, tmp_path):
    assert "no state folder" in hubbub("inspect", tmp_path / "nowhere", status=1).stderr
    app.start()
    (app.folder / "state.sqlite3").write_bytes(b"x" * 5000)
    assert "is damaged" in hubbub("inspect", app.folder, status=1).stderr


def test_a_recording_client_lists_events_and_needs_no_server():
    with RecordingClient(parse_plan(device_plan())) as client:
        client.record("m", " A ")
        client.clock.advance(days=2)
        client.tick()
        assert client.recorded("m") == ["a"]
        assert [envelope.metric for envelope in client.collector.envelopes] == ["m"]
    assert not client.state_dir.exists()


def test_a_recording_client_raises_what_a_real_one_swallows():
    with RecordingClient(parse_plan(device_plan())) as client:
        with pytest.raises(HubbubError, match='did you mean "m"'):
            client.record("mm", "a")
        with pytest.raises(HubbubError, match="no valid choice"):
            client.record("m", "z")
        with pytest.raises(HubbubError, match="timeout"):
            client.flush(float("nan"))
