import base64
import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.wire import MAX_ENVELOPE_BYTES, Refusal
from hubbub_store.serving import bodies, entrance
from tests.support.servers import run_servers, scraped, wait_until
from tests.support.service_plan import NOON, write_plan

SECRET = "hunter2"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collector")
    with run_servers(write_plan(folder), folder, clock=lambda: NOON) as running:
        yield running


def held(servers):
    """Reports in the store, folded or not."""
    listing = servers.get("/v1/metrics")
    return listing["pending"] + sum(metric["reports"] for metric in listing["metrics"])


def edited(servers, **changes):
    fields = json.loads(servers.envelope("fruit", ["apple"]).to_json())
    return json.dumps(fields | changes).encode()


def encoded(payload):
    return base64.b64encode(payload).decode()


def open_request(servers, headers, body=b""):
    """A connection on which a request has been sent, perhaps in part."""
    address = urlsplit(servers.collector_url)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    lines = ["POST /v1/reports HTTP/1.1", "Host: localhost", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode() + body)
    return connection


def test_a_retry_after_a_lost_reply_counts_once(servers):
    before, envelope = held(servers), servers.envelope("fruit", ["apple"])
    body = envelope.to_json()
    with open_request(servers, [f"Content-Length: {len(body)}"], body):
        wait_until(lambda: held(servers) == before + 1)
    assert servers.post(envelope).json() == {"id": envelope.id, "status": "repeated"}
    assert held(servers) == before + 1


def test_a_bad_or_repeated_envelope_does_not_harm_those_sent_with_it(servers):
    before = held(servers)
    good = [servers.envelope("fruit", ["pear"]) for _ in range(20)]
    bodies = [body for one in good for body in (one, edited(servers, reports="/w=="), one)]
    with ThreadPoolExecutor(12) as pool:
        answers = [response.json() for response in pool.map(servers.post, bodies)]
    outcomes = sorted(answer.get("status", answer.get("reason")) for answer in answers)
    assert outcomes == ["accepted"] * 20 + ["malformed_reports"] * 20 + ["repeated"] * 20
    assert held(servers) == before + 20


@pytest.mark.parametrize(
    ("age", "outcome"),
    [
        (-365, "day_in_future"),
        (-2, "day_in_future"),
        (-1, "accepted"),
        (7, "accepted"),
        (8, "day_too_old"),
    ],
)
def test_only_open_days_take_uploads(servers, age, outcome):
    answer = servers.post(servers.envelope("fruit", ["fig"], servers.today - timedelta(age))).json()
    assert answer.get("status", answer.get("reason")) == outcome


@pytest.mark.parametrize(
    ("changes", "status", "reason", "mentions"),
    [
        ({"value": SECRET}, 400, "malformed", "unknown field"),
        ({SECRET: 1}, 400, "malformed", "unknown field"),
        ({"id": SECRET}, 400, "malformed", "id:"),
        ({"day": SECRET}, 400, "malformed", "day:"),
        ({"day": float("nan")}, 400, "malformed", "day:"),
        ({"reports": float("nan")}, 400, "malformed", "reports:"),
        ({"reports": f"{SECRET}!"}, 400, "malformed", "base64"),
        ({"segment": {f"{SECRET}!": "en"}}, 400, "malformed", "segment:"),
        ({"segment": {SECRET: "en"}}, 422, "unknown_segment", "split by locale"),
        ({"metric": SECRET}, 422, "unknown_metric", "no such metric"),
        ({"digest": "0" * 16}, 422, "unknown_digest", "hash seed"),
        ({"reports": encoded(b"\5")}, 422, "malformed_reports", "out of range"),
        ({"reports": ""}, 422, "malformed_reports", "Wrong length"),
        ({"reports": encoded(b"\1\2")}, 401, "relay_token_required", "relay token"),
    ],
)
def test_a_bad_envelope_is_refused_by_name_and_not_repeated(
    servers, caplog, changes, status, reason, mentions
):
    before = held(servers)
    with caplog.at_level(logging.DEBUG, "hubbub"):
        response = servers.post(edited(servers, **changes))
    assert (response.status_code, response.json()["reason"]) == (status, reason)
    assert mentions in response.json()["detail"]
    assert SECRET not in response.text + caplog.text
    assert held(servers) == before


def test_a_payload_cut_short_is_refused_whole(servers):
    envelope = servers.envelope("query", ["news"] * 3)
    cut = envelope.model_copy(update={"reports": envelope.reports[:-1]})
    assert "Wrong length" in servers.post(cut, relay=True).json()["detail"]


def test_an_unlisted_segment_value_is_stored_as_other(servers):
    servers.upload("fruit", ["fig"], segment={"locale": SECRET})
    servers.settle()
    segments = servers.get("/v1/metrics")["metrics"][0]["segments"]
    assert {"locale": "other"} in [entry["segment"] for entry in segments]
    assert SECRET not in json.dumps(segments)


def test_a_wrong_token_is_refused_even_for_one_report(servers):
    envelope = servers.envelope("fruit", ["fig"])
    for header in ("Bearer wrong", "Bearer ", "Basic !!", f"Digest {servers.relay_token}", "é"):
        response = servers.post(envelope, headers={"Authorization": header.strip().encode()})
        assert (response.status_code, response.json()["reason"]) == (401, "wrong_token")


def test_a_large_body_is_refused_before_it_has_all_been_sent(servers):
    chunk = b"8000\r\n" + b" " * 0x8000 + b"\r\n"
    bearer = f"Authorization: Bearer {servers.relay_token}"
    for headers, start in (
        (["Content-Length: 70000"], b""),
        (["Transfer-Encoding: chunked"], chunk * 3),
        ([bearer, f"Content-Length: {MAX_ENVELOPE_BYTES + 1}"], b""),
    ):
        with open_request(servers, headers, start) as connection:
            assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_body_that_never_arrives_times_out(servers, monkeypatch):
    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.05)
    with open_request(servers, ["Content-Length: 200"], b"{") as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 408")


def test_bulk_beyond_the_memory_budget_gets_503_and_devices_do_not(servers):
    bulk = servers.envelope("fruit", ["fig"] * 5)
    headers = [
        f"Authorization: Bearer {servers.relay_token}",
        f"Content-Length: {MAX_ENVELOPE_BYTES}",
        "Expect: 100-continue",
    ]
    with ExitStack() as stack:
        for _ in range(entrance.MAX_BULK_BYTES_IN_HAND // MAX_ENVELOPE_BYTES):
            connection = stack.enter_context(open_request(servers, headers))
            assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        refused = servers.post(bulk, relay=True)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert servers.post(servers.envelope("fruit", ["fig"])).status_code == 200
    wait_until(lambda: servers.post(bulk, relay=True).status_code == 200)


def test_answers_set_no_cookie_and_name_no_server(servers):
    headers = servers.post(servers.envelope("fruit", ["fig"])).headers
    assert set(headers) == {"date", "content-length", "content-type"}


def test_prometheus_counts_each_outcome(servers):
    samples = [
        "hubbub_accepted_reports_total",
        "hubbub_repeated_reports_total",
        'hubbub_refused_total{reason="malformed"}',
    ]
    before = servers.http.get(f"{servers.collector_url}/metrics")
    bulk = servers.envelope("fruit", ["fig"] * 5)
    for body in (bulk, bulk, bulk, b"nonsense"):
        servers.post(body, relay=True)
    after = servers.http.get(f"{servers.collector_url}/metrics")
    assert [scraped(after, name) - scraped(before, name) for name in samples] == [5, 10, 1]


def test_the_plan_route_gives_each_digest(servers):
    outline = servers.http.get(f"{servers.collector_url}/v1/plan").json()
    assert {name: metric["digest"] for name, metric in outline["metrics"].items()} == {
        name: metric.definition.digest for name, metric in servers.plan.metrics.items()
    }


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
FIELDS = st.sampled_from(["id", "metric", "digest", "day", "segment", "reports"])


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_fuzzed_envelopes_are_accepted_or_refused_but_never_break_anything(servers, data):
    plausible = st.dates().map(str) | st.binary().map(encoded) | JSON_VALUES
    body = bytearray(edited(servers, **data.draw(st.dictionaries(FIELDS, plausible, max_size=2))))
    for _ in range(data.draw(st.integers(0, 2))):
        at = data.draw(st.integers(0, len(body)))
        body[at : at + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    response = servers.post(bytes(body), relay=True)
    if response.status_code != 200:
        assert response.status_code in (400, 422)
        Refusal.from_json(response.content)


def test_deep_nesting_is_refused_and_nothing_accepted_was_unfoldable(servers):
    assert servers.post(b'{"segment":' + b"[" * 30_000).status_code == 400
    servers.settle()
    assert not any(metric["quarantined"] for metric in servers.get("/v1/metrics")["metrics"])
