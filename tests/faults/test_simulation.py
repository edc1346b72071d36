"""A seeded storm of faults against two collectors and two aggregators on one database.

Each report is a different output of randomized response, so it has a counter to itself: a 2 proves
double counting, and a 0 for an acknowledged report proves a loss. A kill is an error thrown into a
random statement or commit, after which the service starts again with nothing in memory.
"""

import asyncio
import os
import random
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import date, timedelta

import httpx
import numpy as np
import pytest
from sqlalchemy import event

from hubbub.plan import parse_plan
from hubbub_aggregator.service import AggregatorSettings
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.catalogue import Selection
from hubbub_collector import CollectorSettings, create_app
from hubbub_store import Database, StoreUnavailable, milestones
from hubbub_store.serving import utc_today
from tests.support.postgres import database_url
from tests.support.servers import envelope_of, held_sketches
from tests.support.service_plan import DAY_SECONDS, NOON

__all__ = ["database_url"]

SEEDS = int(os.environ.get("HUBBUB_FAULT_SEEDS", 1))
STEPS = 350
BUCKETS = 2000
PLAN = parse_plan(f"""
name = "faults"
late_days = 2
retention_days = 9
segments.locale = ["en", "fr"]
categories.c.daily_epsilon = 4
[metrics.m]
category = "c"
kind = "choice"
mechanism = "rr"
by = ["locale"]
values = {[str(number) for number in range(BUCKETS)]}
""")
METRIC = PLAN.metrics["m"]


class MortalDatabase(Database):
    """Dies at a chosen one of its coming statements and commits, or just after a commit."""

    fuse = None

    def burn(self, *_arguments):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                raise StoreUnavailable("killed")

    @contextmanager
    def writing(self):
        with super().writing() as connection:
            yield connection
            self.burn()
        self.burn()


class Host:
    """One service, with its own connections and its own idea of the time."""

    def __init__(self, world, start):
        self.skew_days = 0
        self.database = world.open()
        self._start = lambda: start(self.database, lambda: world.now + self.skew_days * DAY_SECONDS)
        self.service = self._start()

    def restart_if_killed(self):
        killed = self.database.fuse is not None and self.database.fuse < 0
        self.database.fuse = None
        if killed:
            self.service = self._start()
        return killed


class World:
    def __init__(self, url, seed):
        self.url = url
        self.random = random.Random(seed)
        self.now = NOON
        self.databases = []
        self.seen = Counter()
        self.sent = []  # (envelope, its buckets)
        self.acknowledged = set()
        self.deleted_before = date.min
        self.unused_buckets = iter(range(BUCKETS))
        settings = CollectorSettings(relay_token="relay")
        self.collectors = [
            Host(self, lambda database, clock: create_app(PLAN, database, settings, clock))
            for _ in range(2)
        ]
        self.aggregators = [Host(self, self.aggregator) for _ in range(2)]
        self.auditor = Host(self, self.aggregator)

    def open(self):
        database = MortalDatabase.open(self.url)
        event.listen(database.engine, "before_cursor_execute", database.burn)
        self.databases.append(database)
        return database

    @staticmethod
    def aggregator(database, clock):
        return Aggregator(PLAN, database, AggregatorSettings(), clock)

    @contextmanager
    def perhaps_killed(self, host):
        if self.random.random() < 0.25:
            host.database.fuse = self.random.randrange(10)
        with suppress(StoreUnavailable):
            yield host.service
        self.seen["killed"] += host.restart_if_killed()

    async def upload(self):
        for _ in range(self.random.randrange(3)):
            buckets = [next(self.unused_buckets) for _ in range(self.random.choice([1, 1, 3]))]
            day = utc_today(lambda: self.now) - timedelta(self.random.randrange(3))
            segment = {"locale": self.random.choice(["en", "fr"])}
            payload = METRIC.definition.randomizer.pack(np.array(buckets)).tobytes()
            self.sent.append((envelope_of(METRIC, payload, day, segment), buckets))
        # Mostly recent envelopes, answered or not, and now and then one from long ago.
        places = range(len(self.sent))
        chosen = (
            self.random.choices(places[-8:], k=5) + self.random.choices(places) if places else []
        )
        arrives = [place for place in chosen if self.random.random() > 0.15]
        with self.perhaps_killed(self.random.choice(self.collectors)) as app:
            headers = {"Authorization": "Bearer relay"}
            transport = httpx.ASGITransport(app)
            async with httpx.AsyncClient(transport=transport, headers=headers) as http:
                bodies = [self.sent[place][0].to_json() for place in arrives]
                posts = (http.post("http://collector/v1/reports", content=body) for body in bodies)
                responses = await asyncio.gather(*posts)
        for place, response in zip(arrives, responses, strict=True):
            answer = response.json()
            self.seen[answer.get("status", answer.get("reason"))] += 1
            if response.status_code == 200 and self.random.random() > 0.15:
                self.acknowledged.add(place)

    async def fold(self):
        """One step only, so the two workers' passes overlap."""
        with self.perhaps_killed(self.random.choice(self.aggregators)) as aggregator:
            aggregator.folder.hurry()
            aggregator.folder.step()
            aggregator.rollups.step()

    async def sweep(self):
        host = self.random.choice(self.aggregators)
        with self.perhaps_killed(host) as aggregator:
            aggregator.sweeper.step()
        with self.auditor.database.reading() as connection:
            swept_on = milestones.read(connection, milestones.Milestone.SWEPT_ON)
        if swept_on:
            assert swept_on <= utc_today(lambda: self.now) + timedelta(3), (
                "a wild clock was believed"
            )
            self.deleted_before = max(
                self.deleted_before, swept_on - timedelta(PLAN.retention_days)
            )

    async def pass_time(self):
        self.now += DAY_SECONDS / 2

    async def step_a_clock(self):
        host = self.random.choice(self.collectors + self.aggregators)
        host.skew_days = self.random.choice([0, 0, 0, 0, -1, 1, -5, 365])
        if host in self.aggregators and host.skew_days < -1:
            host.skew_days = 2

    async def audit(self):
        self.auditor.service.folder.fold_all()
        counted = np.zeros(BUCKETS + 1, np.int64)
        for sketch in held_sketches(self.auditor.service, METRIC, Selection()):
            counted += sketch.counters.dense()
        assert counted.max() <= 1, "a report was counted twice"
        first = max(
            self.deleted_before, utc_today(lambda: self.now) - timedelta(PLAN.retention_days)
        )
        for place, (envelope, buckets) in enumerate(self.sent):
            if place in self.acknowledged and envelope.day >= first:
                assert counted[buckets].all(), "an acknowledged report was lost"
                self.seen["audited"] += 1
            assert counted[buckets].all() == counted[buckets].any(), "an envelope was torn"

    async def run(self):
        self.auditor.service.sweeper.step()
        weights = {
            self.upload: 8,
            self.fold: 8,
            self.sweep: 3,
            self.pass_time: 2,
            self.step_a_clock: 1,
            self.audit: 0.5,
        }
        try:
            for action in self.random.choices(list(weights), list(weights.values()), k=STEPS):
                await action()
            await self.audit()
        finally:
            for database in self.databases:
                database.close()


@pytest.mark.parametrize("seed", range(1, SEEDS + 1))
def test_no_acknowledged_report_is_lost_or_doubled(database_url, seed):
    world = World(database_url, seed)
    asyncio.run(world.run())
    faults = ("killed", "repeated", "store_unavailable", "day_too_old")
    assert all(world.seen[fault] for fault in faults), world.seen
    assert world.seen["audited"] > 100
    assert world.deleted_before > utc_today(lambda: NOON), "retention never had work to do"
