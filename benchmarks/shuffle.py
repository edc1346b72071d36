"""What shuffling buys, and what it costs.

Accuracy: a million devices hold one of 1,000 values and run the real randomizer, once at a local
epsilon of 1 and once at the largest that is 1 after shuffling. The error variance is the mean
squared error of the unbiased counts of rare values, each held by 10 devices, over seeded runs.

Opening: the CPU time of `cryptography`'s own decrypt loop on ready-cut ciphertexts, against a real
collector's or shuffler's on the same reports. The services' time includes the HTTP client and
server, parsing, checks and a durable commit to SQLite. Rounds alternate, and the best counts.
The last row is a shuffler's process under devices' uploads: 256 senders, each request with one
report and a connection of its own, which costs more than the opening.

Accounting: CPU time for ten million devices, in this process and as a whole command.
"""

import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np

import hubbub_collector
import hubbub_shuffler
from benchmarks.harness import HUBBUB, cpu_seconds, print_table, run_process
from benchmarks.http_load import request, saturate, service
from hubbub.entropy import Entropy
from hubbub.sealing import BATCHES_PATH, SEALED_PATH, BatchPart, Keyring, open_layer
from hubbub.sealing.layers import suite
from hubbub.wire import new_id
from hubbub_aggregator import accounting
from hubbub_aggregator.decoders import decoder_for
from hubbub_shuffler.permutation import PART_REPORTS
from hubbub_store import Database
from hubbub_store.serving import running, utc_today
from tests.support.plans import metric_with
from tests.support.shuffling import SERIALS, TOKEN, sealed_serials, shuffled_plan

DEVICES = 1_000_000
VALUES = [f"v{number}" for number in range(1000)]
COMMON, RARE_HOLDERS = 10, 10
RUNS = 10
ROUNDS = 5


def error_variance(mechanism, epsilon):
    keys = f'kind = "choice"\nvalues = {VALUES}\nmechanism = "{mechanism}"'
    definition = metric_with(keys, epsilon).definition
    randomizer, decoder = definition.randomizer, decoder_for(definition)
    codes = randomizer.encode(VALUES)
    rare = np.repeat(np.arange(COMMON, len(VALUES)), RARE_HOLDERS)
    picks = np.concatenate([rare, np.arange(DEVICES - len(rare)) % COMMON])
    errors = []
    for seed in range(RUNS):
        counters = decoder.fold(randomizer.randomize(codes, picks, Entropy.stream(seed)))
        errors.append(decoder.count(counters, codes).unbiased[COMMON:] - RARE_HOLDERS)
    return definition.mechanism, float(np.mean(np.square(errors)))


def accuracy():
    for_rr = accounting.mechanism_bounds("rr", len(VALUES))
    cases = {
        "local": ("auto", 1),
        "shuffled, clones": ("auto", accounting.local_epsilon_for(1, DEVICES)),
        "shuffled, blanket": ("rr", accounting.local_epsilon_for(1, DEVICES, bound_at=for_rr)),
    }
    measured = {name: error_variance(*case) for name, case in cases.items()}
    return [
        {
            "central ε = 1, δ = 1e-6": name,
            "mechanism": mechanism,
            "local ε": cases[name][1],
            "error variance": f"{variance:,.0f}",
            "below local": f"{measured['local'][1] / variance:,.0f}×",
            "target": "" if name == "local" else "≥ 1,000×",
        }
        for name, (mechanism, variance) in measured.items()
    ]


def bare_hpke(key, width):
    """Opens as many ciphertexts as a part holds, with as long an `info`."""
    info, decrypt = os.urandom(160), suite().decrypt
    sealed = [suite().encrypt(bytes(width), key.public_key(), info) for _ in range(PART_REPORTS)]
    return lambda: [decrypt(ciphertext, key, info) for ciphertext in sealed]


def poster(http, url, envelope):
    size = {"batch_size": envelope.count, "unreadable_before": 0}
    parts = (dict(envelope) | {"id": new_id(), "batch": new_id()} for _ in range(ROUNDS))
    bodies = [BatchPart(**part, **size).to_json() for part in parts]
    return lambda: http.post(url + BATCHES_PATH, content=bodies.pop()).raise_for_status()


def one_a_request(plan, folder, forward_to):
    """Reports a CPU-second. The run ends long before the pool's first round."""
    envelope = sealed_serials(plan, [0], utc_today(time.time))
    halves = request("POST", SEALED_PATH, envelope.to_json()).split(envelope.id.encode())
    options = [f"--plan={folder}/plan.toml", f"--keys={folder}/shuffler0.keys", "--port=0"]
    options += [f"--db={folder}/first.db", f"--forward-to={forward_to}"]
    with service("hubbub_cli", "shuffler", *options, HUBBUB_FORWARD_TOKEN=TOKEN) as shuffler:
        load = saturate(shuffler, lambda: new_id().encode().join(halves), 256, 5, keep_alive=False)
    assert set(load.statuses) == {200}, load.statuses
    return load.cpu_rate


def opening(stack, folder):
    plan = shuffled_plan(folder, min_batch=PART_REPORTS + 1)
    outer = sealed_serials(plan, np.arange(PART_REPORTS) % SERIALS, utc_today(time.time))
    key = Keyring.load(folder / "shuffler0.keys").find(outer.labels.keys[0])
    peeled = open_layer(outer, key)
    inner = outer.model_copy(
        update={
            "labels": outer.labels.peeled(),
            "width": len(peeled[0]),
            "sealed": b"".join(peeled),
        }
    )

    settings = hubbub_collector.CollectorSettings(TOKEN, keys=folder / "collector.keys")
    database = stack.enter_context(Database.open(folder / "collector.db"))
    collector = stack.enter_context(running(hubbub_collector.create_app(plan, database, settings)))
    settings = hubbub_shuffler.ShufflerSettings(folder / "shuffler0.keys", collector, TOKEN, TOKEN)
    database = stack.enter_context(Database.open(folder / "s.db", hubbub_shuffler.SHUFFLER_SCHEMA))
    shuffler = stack.enter_context(running(hubbub_shuffler.create_app(plan, database, settings)))
    headers = {"Authorization": f"Bearer {TOKEN}"}
    http = stack.enter_context(httpx.Client(headers=headers, timeout=60, trust_env=False))

    work = {
        "bare HPKE": bare_hpke(key, 2),
        "collector, batches": poster(http, collector, inner),
        "shuffler, batches": poster(http, shuffler, outer),
    }
    rounds = [[cpu_seconds(each, repeats=1) for each in work.values()] for _ in range(ROUNDS)]
    rates = dict(zip(work, PART_REPORTS / np.min(rounds, axis=0), strict=True))
    rates["shuffler, one report a request"] = one_a_request(plan, folder, collector)
    return [
        {
            "opening": name,
            "reports a CPU-second": f"{rate:,.0f}",
            "of bare HPKE": f"{rate / rates['bare HPKE']:.0%}",
            "target": "≥ 70%" if name.endswith("batches") else "",
        }
        for name, rate in rates.items()
    ]


def accounting_time():
    def afresh(bound):
        return lambda: accounting.shuffled_epsilon.__wrapped__(bound, 10**7)

    options = ["--epsilon=4", "--devices=10000000", "--mechanism=unary"]
    seconds = {
        "clones": cpu_seconds(afresh(accounting.clones(4))),
        "blanket": cpu_seconds(afresh(accounting.mechanism_bounds("unary")(4))),
        "the command, with all three bounds": run_process(
            HUBBUB, "account", "shuffle", *options, "--format=json"
        ).cpu_seconds,
    }
    return [
        {"ten million devices": name, "CPU-seconds": f"{taken:.2f}", "target": "about 1"}
        for name, taken in seconds.items()
    ]


def main():
    print_table(accuracy())
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        print_table(opening(stack, Path(folder)))
    print_table(accounting_time())


if __name__ == "__main__":
    main()
