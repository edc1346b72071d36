"""A shuffled plan with its keyrings, and real shufflers in front of the real servers."""

from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import numpy as np
from fastapi import FastAPI, Request, Response

from hubbub.plan import Plan, load_plan
from hubbub.sealing import SEALED_PATH, BatchPart, Keyring, PartAcknowledgement, seal
from hubbub.testing import ManualClock
from hubbub_collector import CollectorSettings
from hubbub_shuffler import SHUFFLER_SCHEMA, ShufflerSettings, create_app
from hubbub_store import Database
from hubbub_store.mixing.fates import take_census
from hubbub_store.serving import running, utc_today
from tests.support.servers import Servers, envelope_of, run_servers, wait_until

TOKEN = "a-shufflers-relay-token"
METRICS = """
[segments]
locale = ["en", "fr"]

[categories.all]
daily_epsilon = 4

[metrics.serial]
category = "all"
kind = "choice"
values_file = "serials.txt"
mechanism = "rr"
by = ["locale"]
"""
SERIALS = 400


def keyring_paths(folder, shufflers):
    """Each hop's keyring, ending with the collector's."""
    return [
        *(folder / f"shuffler{hop}.keys" for hop in range(shufflers)),
        folder / "collector.keys",
    ]


def shuffled_plan(folder, shufflers=1, min_batch=10, metrics=METRICS):
    """Writes plan.toml with each hop's newest key, and makes the keyrings that are missing."""
    *shuffler_keys, collector_key = (
        Keyring.load(path).public_keys[-1] if path.exists() else Keyring.add_key(path)
        for path in keyring_paths(folder, shufflers)
    )
    (folder / "serials.txt").write_text("".join(f"n{serial}\n" for serial in range(SERIALS)))
    (folder / "plan.toml").write_text(
        f'name = "shuffled"\nmin_reports = 1\n[shuffle]\ncollector_key = "{collector_key}"\n'
        f"shuffler_keys = {shuffler_keys}\nmin_batch = {min_batch}\n{metrics}"
    )
    return load_plan(folder / "plan.toml")


def sealed_serials(plan, serials, day, locale="en"):
    """One envelope in which each report is a serial number, unrandomized, so it can be followed."""
    metric = plan.metrics["serial"]
    randomizer = metric.definition.randomizer
    payload = randomizer.pack(np.array(serials) + 1).tobytes()
    envelope = envelope_of(metric, payload, day, {"locale": locale})
    return seal(envelope, randomizer.width, plan.shuffle)


def counted_serials(estimates):
    """How many reports carried each serial, worked back from the unbiased counts of rr."""
    odds, total = np.exp(estimates["epsilon"]), estimates["reports"]
    counts = {
        int(row["value"][1:]): round((row["unbiased"] * (odds - 1) + total) / (odds + SERIALS))
        for row in estimates["estimates"]
    }
    return +Counter(counts)


@dataclass
class Shuffler:
    plan: Plan
    url: str
    database: Database
    clock: ManualClock
    http: httpx.Client

    @property
    def today(self):
        return utc_today(self.clock)

    def post(self, envelope, path=SEALED_PATH, token=TOKEN):
        body = envelope if isinstance(envelope, bytes) else envelope.to_json()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.http.post(self.url + path, content=body, headers=headers)

    def upload(self, serials, day=None, locale="en", plan=None):
        envelope = sealed_serials(plan or self.plan, serials, day or self.today, locale)
        response = self.post(envelope)
        assert response.status_code == 200, response.text
        return envelope

    def census(self):
        return take_census(self.database)

    def wait_for(self, fate, reports):
        wait_until(lambda: self.census().gone[fate] >= reports)
        assert self.census().gone[fate] == reports


@contextmanager
def run_shuffler(plan, folder, forward_to, token, clock, hop=0, database_url=None):
    keys = folder / f"shuffler{hop}.keys"
    settings = ShufflerSettings(keys, forward_to, token, relay_token=TOKEN, interval=0.03)
    with (
        Database.open(database_url or folder / f"shuffler{hop}.db", SHUFFLER_SCHEMA) as database,
        running(create_app(plan, database, settings, clock)) as url,
        httpx.Client(timeout=60, trust_env=False) as http,
    ):
        yield Shuffler(plan, url, database, clock, http)


@dataclass
class Chain:
    shufflers: list[Shuffler]
    servers: Servers

    def estimates(self, reports, metric="serial"):
        """The metric's estimates, once this many reports are counted and no more are on the way."""

        def read():
            return self.servers.get(f"/v1/metrics/{metric}/estimates", top=0)

        wait_until(lambda: read()["reports"] >= reports)
        wait_until(lambda: not any(hop.census().outgoing for hop in self.shufflers))
        self.servers.settle()
        assert read()["reports"] == reports
        return read()


@contextmanager
def run_chain(plan, folder, clock=None):
    clock = clock or ManualClock()
    settings = CollectorSettings(keys=folder / "collector.keys")
    with ExitStack() as stack:
        servers = stack.enter_context(run_servers(plan, folder, clock=clock, collector=settings))
        shufflers, onward = [], (servers.collector_url, servers.relay_token)
        for hop in reversed(range(len(plan.shuffle.shuffler_keys))):
            shufflers.insert(
                0, stack.enter_context(run_shuffler(plan, folder, *onward, clock, hop))
            )
            onward = shufflers[0].url, TOKEN
        yield Chain(shufflers, servers)


class NextHop:
    """Keeps every request of a shuffler, and acknowledges it unless `answer` says otherwise."""

    def __init__(self):
        self.requests = []
        self.answer = lambda part: None
        self.app = FastAPI()
        self.app.post("/v1/batches")(self._take)

    @property
    def parts(self):
        return [BatchPart.from_json(body) for _, body in self.requests]

    async def _take(self, request: Request):
        body = await request.body()
        self.requests.append((dict(request.headers), body))
        part = BatchPart.from_json(body)
        taken = PartAcknowledgement(id=part.id, status="accepted", unreadable=0)
        return self.answer(part) or Response(taken.to_json())
