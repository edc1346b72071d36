import json
from datetime import timedelta

import pytest

from hubbub.errors import HubbubError
from hubbub.sealing import BATCHES_PATH, BatchPart, Keyring
from hubbub.testing import ManualClock
from hubbub.wire import new_id
from hubbub_collector import CollectorSettings
from hubbub_shuffler import SHUFFLER_SCHEMA, ShufflerSettings, create_app
from hubbub_store import Database
from tests.support.servers import run_servers, scraped
from tests.support.shuffling import run_shuffler, sealed_serials, shuffled_plan


def relabelled(envelope, **labels):
    return envelope.model_copy(update={"labels": envelope.labels.model_copy(update=labels)})


def test_a_repeat_is_acknowledged_and_held_once_even_after_a_restart(plan, tmp_path, next_hop):
    clock = ManualClock()
    with run_shuffler(plan, tmp_path, next_hop.url, "onward", clock) as shuffler:
        envelope = sealed_serials(plan, [1], shuffler.today)
        answers = [shuffler.post(envelope, token=None).json() for _ in range(2)]
    with run_shuffler(plan, tmp_path, next_hop.url, "onward", clock) as shuffler:
        answers.append(shuffler.post(envelope, token=None).json())
        assert shuffler.census().held == 1
    assert [answer["status"] for answer in answers] == ["accepted", "repeated", "repeated"]
    assert {answer["id"] for answer in answers} == {envelope.id}


def test_each_refusal_names_its_cause_and_holds_nothing(shuffler, plan):
    today = shuffler.today
    good = sealed_serials(plan, [1], today)
    fields = json.loads(good.to_json())
    part = BatchPart(**dict(good), batch=new_id(), batch_size=10, unreadable_before=0)
    cases = [
        (b"secret", 400, "malformed"),
        (json.dumps(fields | {"secret": 1}).encode(), 400, "malformed"),
        (json.dumps(fields | {"width": 97}).encode(), 400, "malformed"),
        (json.dumps(fields | {"sealed": "secret!"}).encode(), 400, "malformed"),
        (sealed_serials(plan, [1, 2], today), 401, "relay_token_required"),
        (b" " * 100_000, 413, "too_large"),
        (relabelled(good, metric="secret"), 422, "unknown_metric"),
        (sealed_serials(plan, [1], today + timedelta(2)), 422, "day_in_future"),
        (sealed_serials(plan, [1], today - timedelta(8)), 422, "day_too_old"),
        (relabelled(good, keys=good.labels.keys[:1]), 422, "malformed_reports"),
        (relabelled(good, segment={"locale": "fr"}), 422, "unreadable"),
        (relabelled(good, min_batch=2), 422, "unreadable"),
        (good.model_copy(update={"sealed": bytes(good.width)}), 422, "unreadable"),
        (relabelled(good, keys=["0" * 16, "1" * 16]), 503, "unknown_key"),
    ]
    for body, status, reason in cases:
        response = shuffler.post(body, token=None)
        assert (response.status_code, response.json()["reason"]) == (status, reason)
        assert "secret" not in response.text
    assert shuffler.post(part, BATCHES_PATH, token=None).status_code == 401
    assert shuffler.post(good, token="wrong").status_code == 401
    assert shuffler.census().held == 0


def test_a_relays_unreadable_report_is_counted_and_the_rest_are_held(shuffler, plan):
    envelope = sealed_serials(plan, range(5), shuffler.today)
    damaged = envelope.model_copy(update={"sealed": envelope.sealed[:-4] + b"oops"})
    assert [shuffler.post(damaged).status_code for _ in range(2)] == [200, 200]
    page = shuffler.http.get(shuffler.url + "/metrics")
    assert scraped(page, "hubbub_shuffler_held_reports") == 4
    assert scraped(page, "hubbub_unreadable_reports_total") == 1


def test_a_day_closes_to_devices_while_there_is_time_to_pass_it_on(shuffler, plan):
    envelope = sealed_serials(plan, [1], shuffler.today - timedelta(plan.late_days))
    shuffler.clock.advance(11.9 * 3600)
    assert shuffler.post(envelope).json()["reason"] == "day_too_old"


def test_the_api_description_has_no_dangling_reference(shuffler):
    assert "$defs" not in shuffler.http.get(shuffler.url + "/openapi.json").text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keys": "collector.keys"}, "holds the collector's key"),
        ({"keys": "stranger.keys"}, "none of the plan's shuffle.shuffler_keys"),
        ({"keys": "shuffler1.keys"}, "follows another, so set HUBBUB_RELAY_TOKEN"),
        ({"keys": "missing.keys"}, "hubbub keygen"),
        ({"forward_to": "127.0.0.1"}, "--forward-to must be a URL"),
        ({"forward_token": "two\nlines"}, "on one line"),
        ({"interval": float("nan")}, "--interval"),
    ],
)
def test_a_shuffler_that_could_not_work_does_not_start(tmp_path, next_hop, change, cause):
    plan = shuffled_plan(tmp_path, shufflers=2)
    Keyring.add_key(tmp_path / "stranger.keys")
    given = {"keys": "shuffler0.keys", "forward_to": next_hop.url, "forward_token": "t"} | change
    settings = ShufflerSettings(**given | {"keys": tmp_path / given["keys"]})
    with (
        Database.open(tmp_path / "s.db", SHUFFLER_SCHEMA) as database,
        pytest.raises(HubbubError, match=cause),
    ):
        create_app(plan, database, settings)


@pytest.mark.parametrize("keys", [None, "shuffler0.keys"])
def test_a_collector_without_its_key_does_not_start(plan, tmp_path, keys):
    settings = CollectorSettings(keys=keys and tmp_path / keys)
    with (
        pytest.raises(HubbubError, match="--keys must name the keyring"),
        run_servers(plan, tmp_path, collector=settings),
    ):
        pass
