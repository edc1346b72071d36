"""Raw values stay in memory, and nothing that leaves shows activity or names a device."""

import base64
import hashlib
import logging
import random
import shutil
import sqlite3
import struct
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from scipy import stats

from hubbub.errors import HubbubError
from hubbub.plan import parse_plan
from hubbub.testing import RecordingClient
from tests.support.devices import Installation, device_plan
from tests.support.mechanisms import CASES

MARKER = "zq7xmarkerwv"
NUMBER = 12345.678
CMS_TEXT = 'kind = "text"\nmechanism = "cms"'


def plan_of(metrics):
    """Each metric has a category to itself, and so a slot every day."""
    return 'name = "test"\n' + "".join(
        f'[categories.{name}]\ndaily_epsilon = 4\n[metrics.{name}]\ncategory = "{name}"\n{keys}\n'
        for name, keys in metrics.items()
    )


class Hostile:
    def __str__(self):
        raise ValueError(MARKER)

    __repr__ = __hash__ = __float__ = __array__ = __str__


def traces():
    raw = MARKER.encode()
    hashed = [hashlib.sha256(prefix + raw).digest()[:8] for prefix in (b"", bytes(8))]
    binary = [raw, *hashed, struct.pack("<d", NUMBER), struct.pack(">d", NUMBER)]
    shifted = [base64.b64encode(bytes(shift) + raw)[4:-4] for shift in range(3)]
    texts = [MARKER.encode("utf-16-le"), str(NUMBER).encode()]
    return [*binary, *(each.hex().encode() for each in binary), *shifted, *texts]


def test_a_marker_reaches_no_request_file_journal_or_log(app, server, caplog, capfd, monkeypatch):
    app.plan = plan_of(
        {
            "text": 'kind = "text"',
            "found": 'kind = "text"\ndiscover = true',
            "kept": 'kind = "text"\nmechanism = "rappor"\nsettings = {remember = true}',
            "choice": 'kind = "choice"\nvalues = ["a"]',
            "number": 'kind = "number"\nmin = 0\nmax = 30000\nkeep = "last"',
            "vector": 'kind = "vector"\nsize = 2\nclip = 1e6',
        }
    )
    seen, names, connect = [], set(), sqlite3.connect

    def look(statement):
        seen.append(statement.lower().encode())
        if statement == "COMMIT":
            for path in app.folder.iterdir():
                names.add(path.name)
                seen.append(path.read_bytes())

    def watched(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(look)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    caplog.set_level(logging.DEBUG)
    with app.start(server.url, transport=None) as client:
        for _ in range(2):
            for metric in (*client.plan.metrics, MARKER, Hostile()):
                for value in (MARKER, NUMBER, [NUMBER, 0], Hostile()):
                    client.record(metric, value)
            client.tick()
        client.close_day()
        assert client.flush(60)
        seen.append(repr((client.budget(), client.sent(), client.diagnostics())).encode())
    seen += [path.read_bytes() for path in app.folder.iterdir()]
    seen += [repr(request).encode() for request in server.requests]
    seen.append((caplog.text + "".join(capfd.readouterr())).encode())
    assert len(server.requests) == 6
    assert "state.sqlite3-journal" in names
    assert "HTTP Request" in caplog.text
    assert not [trace for trace in traces() if any(trace in place for place in seen)]


def test_a_fault_while_randomizing_does_not_quote_the_value(app, caplog, monkeypatch):
    app.plan = device_plan(metric=CMS_TEXT)
    client = app.start()
    randomizer = client.plan.metrics["m"].definition.randomizer
    monkeypatch.setattr(randomizer, "encode", lambda values: {}[values[0]])
    client.record("m", MARKER)
    client.tick()
    assert client.diagnostics().problem == "KeyError"
    assert "KeyError" in caplog.text
    assert MARKER not in caplog.text


def test_the_recording_client_does_not_quote_an_invalid_value():
    with RecordingClient(parse_plan(device_plan())) as client, pytest.raises(HubbubError) as raised:
        client.record("m", MARKER)
    assert MARKER not in str(raised.value)


@pytest.mark.parametrize("ending", ["close_day", "opt out"])
def test_a_count_of_events_is_kept_outside_the_state_and_only_while_it_is_needed(
    app, tmp_path, monkeypatch, ending
):
    runtime = tmp_path / "runtime"
    runtime.mkdir()
    monkeypatch.setattr("platformdirs.user_runtime_path", lambda *names, ensure_exists: runtime)
    client = app.start()
    for _ in range(777):
        client.record("m", "a")
    client.tick()
    [tallies] = runtime.iterdir()
    assert "[777, " in tallies.read_text()
    with closing(sqlite3.connect(app.folder / "state.sqlite3")) as db:
        assert 777 not in db.execute("SELECT * FROM slots").fetchone()
    assert client.close_day() if ending == "close_day" else client.set_consent(False)
    assert not tallies.exists()


def test_an_idle_save_writes_the_state_as_a_busy_one_does(app):
    client, state = app.start(), app.folder / "state.sqlite3"
    before = state.read_bytes()
    client.tick()
    assert state.read_bytes() != before


def timetable(device, events_per_step):
    """When each request leaves, and all that it shows, from noon to the end of the next day."""
    client, entries = device.start(), []
    for step in range(72):
        for _ in range(events_per_step):
            client.record("m", "x" * step)
            client.record("steps", step)
        device.clock.advance(1800)
        client.tick()
        collector = device.collector
        for request, envelope in zip(collector.requests, collector.envelopes, strict=True):
            shape = request.url, request.headers.raw, len(request.content)
            entries.append((device.clock.now, envelope.metric, envelope.day, shape))
        collector.requests.clear()
    return entries


def test_idle_and_busy_devices_send_the_same_requests_at_the_same_times(tmp_path):
    """One is a copy of the other from before any event, so they differ by events alone."""
    plan = device_plan("daily_epsilon = 6\nreports_per_day = 12", CMS_TEXT)
    plan += '[metrics.steps]\ncategory = "c"\nkind = "number"\nmin = 0\nmax = 9\n'
    busy, idle = Installation(tmp_path / "busy", plan), Installation(tmp_path / "idle", plan)
    busy.start().close()
    shutil.copytree(busy.folder, idle.folder)
    quiet = timetable(idle, 0)
    assert len(quiet) == 12
    assert timetable(busy, 150) == quiet


def test_send_times_are_uniform_over_the_next_day_and_slots_follow_the_weights(app):
    app.plan = device_plan("daily_epsilon = 4\nreports_per_day = 100", 'kind = "flag"\nweight = 3')
    app.plan += '[metrics.rare]\ncategory = "c"\nkind = "flag"\n'
    client = app.start()
    for _ in range(6):
        client.record("rare", True)
        app.collector.online = False
        app.clock.advance(days=1)
        client.close(0)
        client = app.start()
    db = sqlite3.connect(app.folder / "state.sqlite3")
    queued = db.execute("SELECT send_at / 86400 - day - 1, envelope FROM outbox").fetchall()
    db.close()
    assert len(queued) == 600
    # Each of the two fails by chance once in a million runs.
    assert stats.kstest([moment for moment, _ in queued], "uniform").pvalue > 1e-6
    rare = sum('"rare"' in envelope for _, envelope in queued)
    assert stats.binomtest(rare, 600, 0.25).pvalue > 1e-6


@pytest.mark.parametrize("case", CASES, ids=str)
def test_requests_have_one_size_whatever_was_recorded(app, case):
    app.plan = device_plan(metric=case.keys)
    for events in ([], [case.values[0]], ["x" * 200, "x"], ["語" * 200], [Hostile()]):
        app.send_day(*events)
        app.clock.advance(days=1)
    assert list(Counter(len(each.content) for each in app.collector.requests).values()) == [5]


def test_requests_share_no_cookie_connection_or_id(app, server):
    app.plan = device_plan("daily_epsilon = 4\nreports_per_day = 4")
    app.send_day("a", url=server.url, transport=None)
    first, *others = server.requests
    assert len(others) == 3
    assert all(other.headers == first.headers for other in others)
    assert sorted(first.headers) == [
        "Connection",
        "Content-Length",
        "Content-Type",
        "Host",
        "User-Agent",
    ]
    assert first.headers["User-Agent"] == "hubbub"
    assert len({request.port for request in server.requests}) == 4
    assert len({request.body[:16] for request in server.requests}) == 4


def test_the_hosts_seeds_neither_fix_our_noise_nor_are_disturbed(tmp_path):
    legacy = np.random.mtrand._rand
    envelopes = []
    for name in "ab":
        random.seed(1)
        legacy.seed(1)
        before = random.getstate(), legacy.get_state()[1].tolist(), legacy.get_state()[2]
        app = Installation(tmp_path / name, device_plan(metric=CMS_TEXT))
        envelopes += app.send_day(*["same"] * 300)
        assert before == (random.getstate(), legacy.get_state()[1].tolist(), legacy.get_state()[2])
    first, second = envelopes
    assert first.id != second.id
    assert first.reports != second.reports


def test_a_report_carries_only_its_own_listed_segments(app):
    more = '[segments]\nlocale = ["en"]\nos = ["linux"]'
    app.plan = device_plan(metric='kind = "flag"\nby = ["locale"]', more=more)
    [envelope] = app.send_day(segment={"locale": MARKER, "os": "linux"})
    assert envelope.segment == {"locale": "other"}
