"""A real collector and aggregator, on threads and free loopback ports."""

import secrets
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx
import numpy as np

import hubbub_collector
from hubbub.entropy import Entropy
from hubbub.plan import Plan, load_plan
from hubbub.wire import MAX_PAYLOAD_BYTES, REPORTS_PATH, Envelope, new_id
from hubbub_aggregator import service
from hubbub_store import Database
from hubbub_store.serving import running, utc_today


def envelope_of(metric, payload, day, segment=None):
    return Envelope(
        id=new_id(),
        metric=metric.name,
        digest=metric.definition.digest,
        day=day,
        segment=segment or {},
        reports=payload,
    )


def randomized(metric, values, entropy):
    """A report for each raw value. None is "nothing"."""
    places = {}
    picks = np.array([places.setdefault(value, len(places)) for value in values], np.intp)
    randomizer = metric.definition.randomizer
    canonical = [None if value is None else metric.kind.canonical(value) for value in places]
    return randomizer.randomize(randomizer.encode(canonical), picks, entropy)


def held_sketches(aggregator, metric, selection):
    """What an `Aggregator` holds of a selection: one sketch for each definition."""
    with aggregator.snapshot(metric) as snapshot:
        return snapshot.add_up(selection.pick(snapshot.sizes))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.02)


def scraped(response, sample):
    """One sample of a /metrics page, such as 'hubbub_refused_total{reason="malformed"}'."""
    lines = (line.rpartition(" ") for line in response.text.splitlines())
    return sum(float(value) for name, _, value in lines if name == sample)


@dataclass
class Servers:
    plan: Plan
    database: Database
    collector_url: str
    aggregator_url: str
    relay_token: str
    clock: Any
    http: httpx.Client
    entropy: Entropy

    @property
    def today(self):
        return utc_today(self.clock)

    def envelope(self, metric, values, day=None, segment=None):
        metric = self.plan.metrics[metric]
        payload = randomized(metric, values, self.entropy).tobytes()
        return envelope_of(metric, payload, day or self.today, segment)

    def post(self, envelope, *, relay=False, headers=None):
        """The collector's response to an Envelope, or to any body."""
        body = envelope.to_json() if isinstance(envelope, Envelope) else envelope
        token = {"Authorization": f"Bearer {self.relay_token}"} if relay else {}
        url = self.collector_url + REPORTS_PATH
        return self.http.post(url, content=body, headers=token | (headers or {}))

    def upload(self, metric, values, day=None, segment=None):
        """Randomize a list of values, one for each device, and post them in bulk."""
        step = MAX_PAYLOAD_BYTES // self.plan.metrics[metric].definition.randomizer.width
        for start in range(0, len(values), step):
            envelope = self.envelope(metric, values[start : start + step], day, segment)
            response = self.post(envelope, relay=True)
            assert response.status_code == 200, response.text

    def settle(self):
        """Wait until all that was acknowledged is folded."""
        wait_until(lambda: self.get("/v1/metrics")["pending"] == 0)

    def get(self, path, **parameters):
        """The aggregator's JSON. Write `from_` for `from`."""
        query = {name.rstrip("_"): value for name, value in parameters.items()}
        response = self.http.get(self.aggregator_url + path, params=query or None)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def run_servers(plan, folder, database_url=None, clock=time.time, collector=None, aggregator=None):
    """`collector` and `aggregator` are the services' settings; a relay token is always added."""
    plan = plan if isinstance(plan, Plan) else load_plan(plan)
    token = secrets.token_hex(16)
    collector = replace(collector or hubbub_collector.CollectorSettings(), relay_token=token)
    with ExitStack() as stack:
        database = stack.enter_context(Database.open(database_url or folder / "hubbub.db"))
        apps = (
            hubbub_collector.create_app(plan, database, collector, clock),
            service.create_app(plan, database, aggregator, clock),
        )
        urls = [stack.enter_context(running(app)) for app in apps]
        http = stack.enter_context(httpx.Client(timeout=120, trust_env=False))
        yield Servers(plan, database, *urls, token, clock, http, Entropy.stream(0))
