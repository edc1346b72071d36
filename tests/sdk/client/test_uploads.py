"""Only an acknowledgement or a permanent refusal takes a report out of the outbox."""

import gzip
import json
import socket
from email.utils import formatdate

import pytest

from hubbub import HubbubError
from hubbub.client import outbox
from hubbub.sealing import Keyring
from tests.support.devices import acknowledge, device_plan

REFUSAL = b'{"reason": "unknown_digest", "detail": "No plan gives this digest."}'
FOREIGN = json.dumps({"id": "0" * 32, "status": "accepted"}).encode()


@pytest.fixture
def client(app, server):
    """It has one report due."""
    client = app.start(server.url, transport=None)
    client.close_day()
    return client


@pytest.mark.parametrize(
    "answer",
    [
        (408, {}, REFUSAL),
        (429, {}, REFUSAL),
        (500, {}, b""),
        (503, {"Retry-After": "soon"}, REFUSAL),
        (200, {}, b"<html>Welcome to the hotel</html>" * 10_000),
        (200, {}, FOREIGN),
        (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10_000_000))),
        (302, {"Location": "/login"}, b""),
        (400, {}, b"<html>A proxy says no</html>"),
        (404, {}, REFUSAL),
        None,
    ],
    ids=lambda answer: answer and f"{answer[0]}-{len(answer[2])}",
)
def test_anything_else_is_retried_later_with_the_same_bytes(app, server, client, answer):
    server.answer = lambda body: answer
    assert not client.flush(60)
    assert client.diagnostics().problem
    assert client.sent()[0].outcome == "unconfirmed"
    server.answer = acknowledge
    client.tick()
    assert len(server.requests) == 1
    app.clock.advance(outbox.FIRST_RETRY_SECONDS)
    client.tick()
    first, second = server.requests
    [sent] = client.sent()
    assert first.body == second.body == sent.body
    assert (sent.outcome, sent.attempts) == ("accepted", 2)
    assert (client.diagnostics().queued, client.diagnostics().problem) == (0, None)


def test_a_permanent_refusal_drops_the_report_and_refunds_nothing(server, client):
    server.answer = lambda body: (422, {}, REFUSAL)
    assert client.flush(60)
    assert client.diagnostics().dropped == {"refused": 1}
    assert "unknown_digest" in client.diagnostics().problem
    assert client.sent()[0].outcome == "refused"
    assert client.budget()["c"].today.spent == 4


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_even_a_flush(app, server, client, as_date):
    wait = formatdate(app.clock.now + 600, usegmt=True) if as_date else "600"
    server.answer = lambda body: (429, {"Retry-After": wait}, REFUSAL)
    client.flush(60)
    server.answer = acknowledge
    app.clock.advance(590)
    assert not client.flush(60)
    assert len(server.requests) == 1
    app.clock.advance(20)
    assert client.flush(60)


def test_retries_back_off_and_come_at_scattered_times(app):
    app.plan = device_plan("daily_epsilon = 4\nreports_per_day = 20")
    client = app.start()
    client.close_day()
    app.collector.online = False
    for _ in range(5):
        client.flush()
    app.collector.online = True
    arrivals = []
    for _ in range(60):
        app.clock.advance(2)
        client.tick()
        arrivals.append(len(app.collector.requests))
    assert arrivals[13] == 0
    assert arrivals[-1] == 20
    assert len(set(arrivals)) > 5


def test_a_server_that_stays_down_is_tried_less_and_less_often(app, server, client):
    server.answer = lambda body: (503, {}, b"")
    for _ in range(144):
        client.tick()
        app.clock.advance(600)
    assert 8 < len(server.requests) < 20


def test_a_report_that_found_no_server_has_not_left(app):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = app.start(f"http://127.0.0.1:{closed.getsockname()[1]}", transport=None)
        client.close_day()
        assert not client.flush(60)
    assert (client.sent(), client.diagnostics().queued) == ([], 1)
    assert "ConnectError" in client.diagnostics().problem


def test_90_days_offline_keep_the_outbox_small_and_refund_nothing(app):
    app.collector.online = False
    client = app.start()
    for _ in range(90):
        app.clock.advance(days=1)
        client.tick()
    assert (client.diagnostics().queued, client.diagnostics().dropped) == (7, {"expired": 83})
    assert client.budget()["c"].lifetime.spent == 360
    app.collector.online = True
    assert client.close_day()
    assert client.flush(60)
    assert len(app.collector.requests) == 8


@pytest.mark.parametrize(("cap", "limit"), [("MAX_REPORTS_KEPT", 3), ("MAX_BYTES_KEPT", 450)])
def test_the_outbox_and_the_record_keep_the_newest_under_their_caps(app, monkeypatch, cap, limit):
    monkeypatch.setattr(outbox, cap, limit)
    for online in [False] * 5 + [True] * 5:
        app.collector.online = online
        app.clock.advance(days=1)
        app.send_day()
    client = app.start()
    assert client.diagnostics().dropped == {"overflow": 3}
    assert [sent.day.day for sent in client.sent()] == [17, 18, 19, 20]


def test_sent_is_exactly_what_the_server_received(app, server):
    app.plan = device_plan("daily_epsilon = 4\nreports_per_day = 3")
    app.send_day("a", url=server.url + "/telemetry/", transport=None)
    assert [("/telemetry" + sent.path, sent.body) for sent in app.start().sent()] == [
        (request.path, request.body) for request in server.requests
    ]


@pytest.fixture
def shuffled_plan(tmp_path):
    collector, shuffler = (Keyring.add_key(tmp_path / name) for name in ("collector", "shuffler"))
    more = f'[shuffle]\ncollector_key = "{collector}"\nshuffler_keys = ["{shuffler}"]'
    return device_plan(metric='kind = "text"\nmechanism = "cms"', more=more)


def test_shuffled_reports_leave_sealed_and_in_one_size(app, shuffled_plan):
    app.plan = shuffled_plan
    for events in ([], ["x"], ["x" * 200]):
        assert app.send_day(*events) == []
        app.clock.advance(days=1)
    assert {request.url.path for request in app.collector.requests} == {"/v1/sealed"}
    assert len({len(request.content) for request in app.collector.requests}) == 1
    assert [sent.metric for sent in app.start().sent()] == ["m"] * 3


def test_a_slot_that_was_promised_a_shuffler_never_goes_without_one(app, shuffled_plan):
    app.plan = shuffled_plan
    app.start().close()
    app.plan += "shuffle = false"
    app.send_day("x")
    assert app.collector.requests == []
    assert app.start().diagnostics().dropped == {"plan_changed": 1}


def test_a_plan_with_both_routes_uses_both_servers(app, shuffled_plan):
    app.plan = shuffled_plan + (
        '[categories.d]\ndaily_epsilon = 1\n[metrics.n]\ncategory = "d"\nkind = "flag"\n'
        "shuffle = false"
    )
    with pytest.raises(HubbubError, match="shuffler_url"):
        app.start()
    app.send_day(shuffler_url="https://shuffler.invalid")
    assert {str(request.url) for request in app.collector.requests} == {
        "https://collector.invalid/v1/reports",
        "https://shuffler.invalid/v1/sealed",
    }
