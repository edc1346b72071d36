import sys
from datetime import date

import pytest

from hubbub.errors import HubbubError, PlanError
from hubbub.plan import parse_plan
from hubbub.plan.shuffle import Shuffle
from hubbub.sealing import Keyring, SealedEnvelope, layers, open_layer, seal, sealed_width
from hubbub.wire import Envelope, new_id
from tests.support.plans import plan_text

REPORTS = [b"one..", b"two..", b"three"]
ENVELOPE = Envelope(
    id=new_id(), metric="m", digest="0" * 16, day=date(2027, 3, 10), reports=b"".join(REPORTS)
)


def route_of(folder, shufflers):
    paths = [folder / f"{hop}.keys" for hop in range(shufflers + 1)]
    *keys, last = map(Keyring.add_key, paths)
    return Shuffle(collector_key=last, shuffler_keys=keys), [*map(Keyring.load, paths)]


@pytest.mark.parametrize("shufflers", [1, 2, 8])
def test_each_hop_opens_its_own_layer_and_only_the_last_sees_reports(tmp_path, shufflers):
    shuffle, keyrings = route_of(tmp_path, shufflers)
    sealed = SealedEnvelope.from_json(seal(ENVELOPE, 5, shuffle).to_json())
    assert (sealed.count, sealed.width) == (3, sealed_width(5, shuffle))
    keys = [ring.find(key) for ring, key in zip(keyrings, sealed.labels.keys, strict=True)]
    for own in keys:
        assert not any(report in sealed.sealed for report in REPORTS)
        assert not any(open_layer(sealed, key) for key in keys if key is not own)
        opened = open_layer(sealed, own)
        inner = {"width": len(opened[0]), "sealed": b"".join(opened)}
        sealed = sealed.model_copy(update=inner | {"labels": sealed.labels.peeled()})
    assert opened == REPORTS


def test_equal_reports_seal_differently(tmp_path):
    shuffle, _ = route_of(tmp_path, 1)
    assert seal(ENVELOPE, 5, shuffle).sealed != seal(ENVELOPE, 5, shuffle).sealed


def test_damage_to_any_byte_loses_that_report_alone(tmp_path):
    shuffle, (keyring, _) = route_of(tmp_path, 1)
    sealed = seal(ENVELOPE, 5, shuffle)
    key = keyring.find(sealed.labels.keys[0])
    intact = open_layer(sealed, key)
    for place in range(sealed.width):
        damaged = bytearray(sealed.sealed)
        damaged[place] ^= 0x80
        assert open_layer(sealed.model_copy(update={"sealed": bytes(damaged)}), key) == intact[1:]


def test_a_placeholder_key_is_named(tmp_path):
    shuffle = route_of(tmp_path, 1)[0].model_copy(update={"collector_key": "x25519:" + "0" * 64})
    with pytest.raises(PlanError, match="is no real key"):
        seal(ENVELOPE, 5, shuffle)


def test_a_cryptography_without_hpke_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives", None)
    layers.suite.cache_clear()
    with pytest.raises(HubbubError, match=r"hubbub\[shuffle\]"):
        layers.require_sealing()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('collector_key = "{a}"\nshuffler_keys = []', "shuffle.shuffler_keys"),
        ('collector_key = "{a}"\nshuffler_keys = ["{a}"]', "listed twice"),
        ('collector_key = "abc"\nshuffler_keys = ["{b}"]', "collector_key.*hubbub keygen"),
        ('collector_key = "{a}"\nshuffler_keys = ["{b}"]\nmin_batch = 1', "shuffle.min_batch"),
        ('collector_key = "{a}"\nshuffler_keys = ["{b}"]\ndelta = nan', "shuffle.delta"),
    ],
)
def test_a_wrong_shuffle_table_names_the_key(table, cause):
    table = table.format(a="x25519:" + "a" * 64, b="X25519:" + "B" * 64)
    with pytest.raises(PlanError, match=cause):
        parse_plan(plan_text('kind = "flag"') + f"[shuffle]\n{table}")
