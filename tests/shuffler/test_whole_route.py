"""From a device, through real shufflers, to the estimates."""

from collections import Counter
from dataclasses import replace

import pytest

from hubbub import Client
from hubbub.sealing import BATCHES_PATH, BatchPart, Keyring, seal
from hubbub.testing import ManualClock
from hubbub.wire import new_id
from hubbub_aggregator.accounting import Favoured, blanket, shuffled_epsilon
from hubbub_shuffler import permutation
from hubbub_store.mixing.fates import Fate
from tests.support.servers import envelope_of, scraped
from tests.support.shuffling import (
    SERIALS,
    counted_serials,
    keyring_paths,
    run_chain,
    sealed_serials,
    shuffled_plan,
)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(permutation, "PART_REPORTS", 7)


def unreadable_at(http, url):
    return scraped(http.get(url + "/metrics"), "hubbub_unreadable_reports_total")


@pytest.mark.parametrize("shufflers", [1, 3])
def test_real_clients_reach_the_estimates(tmp_path, shufflers):
    plan, clock = shuffled_plan(tmp_path, shufflers), ManualClock()
    with run_chain(plan, tmp_path, clock) as chain:
        for device in range(10):
            options = {"state_dir": tmp_path / str(device), "clock": clock, "background": False}
            with Client(plan, chain.shufflers[0].url, consent=True, **options) as client:
                client.record("serial", "n7")
                client.close_day()
                assert client.flush(timeout=60)
        assert chain.estimates(10)["shuffle"]["smallest_batch"] == 10


def test_estimates_state_the_epsilon_of_the_smallest_batch_asked_about(plan, tmp_path):
    with run_chain(plan, tmp_path) as chain:
        assert chain.estimates(0)["shuffle"] is None
        chain.shufflers[0].upload(range(400), locale="en")
        chain.shufflers[0].upload(range(200), locale="fr")
        overall = chain.estimates(600)["shuffle"]
        english = chain.servers.get("/v1/metrics/serial/estimates", locale="en")["shuffle"]
    bound = blanket(4, Favoured(1 / (SERIALS + 1), 0))
    for shown, size in ((overall, 200), (english, 400)):
        assert (shown["smallest_batch"], shown["bound"], shown["delta"]) == (size, "blanket", 1e-6)
        assert shown["epsilon"] == pytest.approx(shuffled_epsilon(bound, size), abs=1e-5)
    assert english["epsilon"] < overall["epsilon"] < 4
    assert "honest" in overall["assumptions"] and "collude" in overall["assumptions"]


def test_the_collector_takes_nothing_that_skipped_a_shuffler(plan, tmp_path):
    with run_chain(plan, tmp_path) as chain:
        servers = chain.servers
        direct = servers.post(servers.envelope("serial", ["n1"]), relay=True)
        assert (direct.status_code, direct.json()["reason"]) == (403, "shuffled_metric")

        sealed = sealed_serials(plan, range(10), servers.today)
        body = BatchPart(**dict(sealed), batch=new_id(), batch_size=10, unreadable_before=0)
        url, token = servers.collector_url + BATCHES_PATH, f"Bearer {servers.relay_token}"
        assert servers.http.post(url, content=body.to_json()).status_code == 401
        unpeeled = servers.http.post(url, content=body.to_json(), headers={"Authorization": token})
        assert unpeeled.json()["reason"] == "unknown_key"
        chain.estimates(0)


@pytest.mark.parametrize("spoiled_hop", [1, 2])
def test_one_unreadable_report_spoils_nothing_and_hides_nobody(tmp_path, spoiled_hop):
    plan = shuffled_plan(tmp_path, shufflers=2, min_batch=20)
    # A key that begins like the hop's own: the layer is offered to it, and does not open.
    route = list(plan.shuffle.route)
    route[spoiled_hop] = route[spoiled_hop][:30] + route[0][30:]
    keys = {"shuffler_keys": tuple(route[:2]), "collector_key": route[2]}
    spoiled = replace(plan, shuffle=plan.shuffle.model_copy(update=keys))
    with run_chain(plan, tmp_path) as chain:
        chain.shufflers[0].upload([99], plan=spoiled)
        chain.shufflers[0].upload(range(19))
        estimates = chain.estimates(19)
        http = chain.servers.http
        assert unreadable_at(http, chain.shufflers[1].url) == (spoiled_hop == 1)
        assert unreadable_at(http, chain.servers.collector_url) == 1
    assert counted_serials(estimates) == Counter(range(19))
    assert estimates["shuffle"]["smallest_batch"] == 19


def test_impossible_reports_and_copies_are_left_out_of_the_batch(plan, tmp_path):
    with run_chain(plan, tmp_path) as chain:
        first = chain.shufflers[0]
        first.upload([SERIALS + 5])
        copy = first.upload([3]).model_copy(update={"id": new_id()})
        assert first.post(copy).status_code == 200
        first.upload(range(10, 20))
        estimates = chain.estimates(11)
    assert counted_serials(estimates) == Counter([3, *range(10, 20)])
    assert estimates["shuffle"]["smallest_batch"] == 11


def test_a_batch_of_the_wrong_width_adds_no_report(plan, tmp_path):
    with run_chain(plan, tmp_path) as chain:
        first = chain.shufflers[0]
        envelope = envelope_of(plan.metrics["serial"], bytes(60), first.today, {"locale": "en"})
        first.post(seal(envelope, 3, plan.shuffle))
        first.wait_for(Fate.FORWARDED, 20)
        first.upload(range(10))
        assert counted_serials(chain.estimates(10)) == Counter(range(10))


def test_apps_with_old_and_new_keys_are_both_counted(tmp_path):
    old = shuffled_plan(tmp_path, shufflers=2)
    for path in keyring_paths(tmp_path, 2):
        Keyring.add_key(path)
    new = shuffled_plan(tmp_path, shufflers=2)
    assert not set(old.shuffle.route) & set(new.shuffle.route)
    with run_chain(new, tmp_path) as chain:
        chain.shufflers[0].upload(range(12), plan=old)
        chain.shufflers[0].upload(range(12, 42))
        estimates = chain.estimates(42)
    assert counted_serials(estimates) == Counter(range(42))
    # The collector sees which of its keys opens a report, so the two crowds stay apart.
    assert estimates["shuffle"]["smallest_batch"] == 12


def test_apps_from_before_a_second_shuffler_was_added_are_still_counted(tmp_path):
    old, new = shuffled_plan(tmp_path, shufflers=1), shuffled_plan(tmp_path, shufflers=2)
    with run_chain(new, tmp_path) as chain:
        chain.shufflers[0].upload(range(15), plan=old)
        assert counted_serials(chain.estimates(15)) == Counter(range(15))
