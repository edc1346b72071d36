"""Nothing that a hop passes on says who sent a report, or when."""

import base64
import itertools
import os
import random
from collections import Counter

import numpy as np
from scipy import stats

from hubbub.sealing import Keyring, open_layer
from hubbub_shuffler import permutation
from hubbub_store.mixing.fates import Fate
from hubbub_store.mixing.pools import Pool
from tests.support.shuffling import TOKEN, shuffled_plan

FALSE_FAILURE_RATE = 1e-9


def serials_in(parts, folder):
    keyring = Keyring.load(folder / "collector.keys")
    opened = (open_layer(part, keyring.find(part.labels.keys[0])) for part in parts)
    return [int.from_bytes(report, "little") - 1 for report in itertools.chain(*opened)]


def test_output_order_is_independent_of_arrival_order(shuffler, next_hop, tmp_path, monkeypatch):
    monkeypatch.setattr(permutation, "PART_REPORTS", 40)
    count = 120
    plan = shuffled_plan(tmp_path, min_batch=count)
    for serial in range(count):
        shuffler.upload([serial], plan=plan)
    shuffler.wait_for(Fate.FORWARDED, count)
    order = serials_in(next_hop.parts, tmp_path)
    assert sorted(order) == list(range(count))
    assert stats.kendalltau(range(count), order).pvalue > FALSE_FAILURE_RATE
    # Neighbours that stay neighbours number about Poisson(2), even if the whole looks mixed.
    neighbours = np.count_nonzero(np.abs(np.diff(order)) == 1)
    assert neighbours <= stats.poisson.isf(FALSE_FAILURE_RATE, 2)


def test_every_order_is_equally_likely_whatever_the_host_seeds():
    pool, arrived = Pool(b"", None, "", width=1, reports=4, expected=0), bytearray(b"bdca")
    orders = Counter()
    for _ in range(2400):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        orders[b"".join(permutation.permuted_parts(pool, arrived))] += 1
    assert set(orders) == set(map(bytes, itertools.permutations(b"abcd")))
    assert stats.chisquare(list(orders.values())).pvalue > FALSE_FAILURE_RATE


def test_wide_reports_are_cut_into_parts_that_the_next_hop_takes():
    pool = Pool(b"", None, "", width=100_000, reports=100, expected=0)
    parts = list(permutation.permuted_parts(pool, bytearray(os.urandom(10**7))))
    assert sum(map(len, parts)) == 10**7
    assert max(map(len, parts)) <= permutation.PART_BYTES


def test_no_id_header_or_ciphertext_survives_the_hop(shuffler, next_hop):
    shuffler.http.headers.update({"X-Forwarded-For": "192.0.2.7", "User-Agent": "phone-1234"})
    sent = [shuffler.upload([serial]) for serial in range(10)]
    shuffler.wait_for(Fate.FORWARDED, 10)
    ((headers, body),), (part,) = next_hop.requests, next_hop.parts
    seen = f"{headers} {body.decode()}"
    for trace in ("192.0.2.7", "phone-1234", TOKEN, *(envelope.id for envelope in sent)):
        assert trace not in seen
    for envelope in sent:
        assert base64.b64encode(envelope.sealed).decode() not in seen
        for start in range(envelope.width - 8):
            assert envelope.sealed[start : start + 8] not in part.sealed


def test_the_database_keeps_no_sender_and_nothing_that_has_left(shuffler, next_hop, tmp_path):
    shuffler.http.headers["X-Forwarded-For"] = "192.0.2.7"
    shuffler.upload(range(10))
    shuffler.wait_for(Fate.FORWARDED, 10)
    shuffler.database.scrub()
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("shuffler0.db*"))
    (part,) = next_hop.parts
    assert b"192.0.2.7" not in stored
    for start in range(0, len(part.sealed), part.width):
        assert part.sealed[start : start + part.width] not in stored
