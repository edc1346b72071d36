"""A running aggregator: what its routes and jobs share."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from prometheus_client import CollectorRegistry, Gauge

from hubbub.plan import Metric, Plan
from hubbub_aggregator.service.answers import Answers
from hubbub_aggregator.service.candidates import CandidateLists
from hubbub_aggregator.service.catalogue import Catalogue, CatalogueReader
from hubbub_aggregator.service.folding import Folder
from hubbub_aggregator.service.retention import Sweeper, first_retained
from hubbub_aggregator.service.series import DailyCounts
from hubbub_aggregator.service.settings import AggregatorSettings
from hubbub_aggregator.service.sums import RollupKeeper, Snapshot
from hubbub_store import Database, StoreUnavailable, backlog
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.serving import Clock, Job, Refused, utc_today

# Questions in a burst share one look at the store.
CATALOGUE_SECONDS = 0.2
# How long a question waits for reports that are acknowledged but not yet folded.
CATCH_UP_SECONDS = 1.0
BUSY_SECONDS = 10.0


class Aggregator:
    def __init__(
        self, plan: Plan, database: Database, settings: AggregatorSettings, clock: Clock
    ) -> None:
        self.plan = plan
        self.database = database
        self.settings = settings
        self.registry = CollectorRegistry()
        self.answers = Answers()
        self.daily_counts = DailyCounts()
        self.candidates = CandidateLists(plan)
        self._clock = clock
        self._known = KnownDefinitions(database, plan)
        self._catalogue = CatalogueReader(database, plan, self._first_retained)
        self._look: asyncio.Task[Catalogue] | None = None
        self._looked_at = -math.inf
        self._busy_until: dict[str, float] = {}
        self.folder = Folder(database, self._known, self.registry)
        self.sweeper = Sweeper(database, plan, self.today)
        self.rollups = RollupKeeper(database, self._known, self._catalogue)
        # A restart is how a fix or a newer release arrives.
        backlog.release_quarantine(database)

        pending = Gauge("hubbub_pending_reports", "Not yet folded.", registry=self.registry)
        pending.set_function(self._count_pending)
        set_aside = Gauge("hubbub_quarantined_reports", "Unfoldable.", registry=self.registry)
        set_aside.set_function(lambda: sum(self._catalogue.latest.quarantined.values()))

    def jobs(self) -> list[Job]:
        return [
            Job("fold", 0.02, self.folder.step),
            Job("retention", 60, self.sweeper.step),
            Job("rollups", 5, self.rollups.step),
        ]

    def today(self) -> date:
        return utc_today(self._clock)

    def metric(self, name: str) -> Metric:
        if name not in self.plan.metrics:
            detail = f"The plan's metrics are {', '.join(self.plan.metrics)}."
            raise Refused(404, "unknown_metric", detail)
        return self.plan.metrics[name]

    async def catalogue(self, max_age: float = CATALOGUE_SECONDS) -> Catalogue:
        now = time.monotonic()
        if self._look is None or now - self._looked_at >= max_age:
            self._looked_at = now
            self._look = asyncio.create_task(asyncio.to_thread(self._catalogue.read))
        return self._look.result() if self._look.done() else await asyncio.shield(self._look)

    async def caught_up(self, metric: Metric) -> Catalogue:
        """The catalogue, after a short wait for the metric's pending reports.

        Whoever uploads and then asks finds the upload counted. Under steady traffic there is always
        something pending, so after a wait that was in vain, questions do not wait for a while.
        """
        catalogue = await self.catalogue()
        now = time.monotonic()
        if metric.name not in catalogue.pending or now < self._busy_until.get(metric.name, now):
            return catalogue
        moment = self.folder.hurry()
        while not self.folder.has_reached(moment) and time.monotonic() < now + CATCH_UP_SECONDS:
            await asyncio.sleep(0.01)
        catalogue = await self.catalogue(max_age=0)
        if metric.name in catalogue.pending:
            self._busy_until[metric.name] = time.monotonic() + BUSY_SECONDS
        return catalogue

    @contextmanager
    def snapshot(self, metric: Metric) -> Iterator[Snapshot]:
        with self.database.reading() as connection:
            yield Snapshot(connection, self._known, metric.name, self._first_retained())

    def _count_pending(self) -> float:
        try:
            return sum(self._catalogue.read().pending.values())
        except StoreUnavailable:
            # The rest of the metrics page matters most during an outage.
            return math.nan

    def _first_retained(self) -> date:
        return first_retained(self.plan, self.today())
