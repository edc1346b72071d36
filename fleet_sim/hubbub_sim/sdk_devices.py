"""Devices that run the real `Client`, with its ledger, its outbox and its own uploads."""

import datetime
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

import httpx
import numpy as np

from hubbub import Client
from hubbub.client.remembered import remembers
from hubbub.plan import Metric
from hubbub.testing import ManualClock
from hubbub_sim.crowd import generator
from hubbub_sim.fleet import Day, Fleet, tier_shares
from hubbub_sim.pipelines import Pipeline
from hubbub_sim.truth_book import TruthBook

Option = TypeVar("Option")

# How often a device repeats one of its earlier values. Over many devices the shares are unchanged.
LOYALTY = 0.5
# The lower, the more devices differ in how active they are.
ACTIVITY_CONCENTRATION = 4
MOST_EVENTS = 5


class _Link(httpx.BaseTransport):
    """One device's connection, which may be down."""

    def __init__(self, network: httpx.BaseTransport) -> None:
        self.online = False
        self._network = network

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if not self.online:
            raise httpx.ConnectError("the device is offline")
        response = self._network.handle_request(request)
        # The device's clock stands still, so it would wait for ever. The pipeline paces retries.
        response.headers.pop("Retry-After", None)
        return response


class SdkDevice:
    """It has its own labels, tiers, level of activity and favourite values."""

    def __init__(
        self, fleet: Fleet, pipeline: Pipeline, clock: ManualClock, folder: Path, seed: str
    ) -> None:
        self._fleet, self._pipeline = fleet, pipeline
        self._rng = rng = generator(seed)
        self._segment = {name: self._pick(fleet.label_shares(name)) for name in fleet.plan.segments}
        odds = ACTIVITY_CONCENTRATION * np.array([fleet.active_share, 1 - fleet.active_share])
        self._activity = rng.dirichlet(odds)[0]
        self._favourites: defaultdict[str, list[int]] = defaultdict(list)
        self._held: dict[tuple[str, datetime.date], int] = {}
        self._booked: set[str] = set()
        self.reports = 0
        self._link = _Link(pipeline.transport)
        self.client = Client(
            pipeline.plan,
            pipeline.collector_url,
            shuffler_url=pipeline.shuffler_url,
            state_dir=folder,
            consent=True,
            segment=self._segment,
            tiers={name: self._pick(tier_shares(c)) for name, c in fleet.plan.categories.items()},
            background=False,
            clock=clock,
            transport=self._link,
        )

    def live(self, day: Day, book: TruthBook) -> None:
        """Record a day's events, and upload if online."""
        for name, metric in self._fleet.plan.metrics.items():
            values = self._fleet.populations[name].values
            index = self._held[name, day.date] = self._choose(metric, day)
            if index < len(values):
                # All alike, so that the truth is known whichever event takes the slot.
                for _ in range(self._rng.integers(1, MOST_EVENTS + 1)):
                    self.client.record(name, values[index])
        self.client.close_day()
        if self._rng.random() < self._fleet.offline_share:
            return
        self._link.online = True
        try:
            self._pipeline.persist(self._flush)
        finally:
            self._link.online = False
            self._book(book)

    def _flush(self) -> str | None:
        return None if self.client.flush() else self.client.diagnostics().problem or "timed out"

    def _choose(self, metric: Metric, day: Day) -> int:
        """An index in the metric's population. One past its end is nothing."""
        yesterday = (metric.name, day.date - datetime.timedelta(1))
        # Such a metric goes on reporting an earlier day's value, and which day's cannot be seen.
        if remembers(metric.definition) and yesterday in self._held:
            return self._held[yesterday]
        if self._rng.random() >= self._activity:
            return len(self._fleet.populations[metric.name].values)
        favourites = self._favourites[metric.name]
        if favourites and self._rng.random() < LOYALTY:
            return favourites[self._rng.integers(len(favourites))]
        shares = self._fleet.value_shares(metric, self._segment, day)
        favourites.append(int(self._rng.choice(len(shares), p=shares)))
        return favourites[-1]

    def _book(self, book: TruthBook) -> None:
        accepted = [sent for sent in self.client.sent() if sent.outcome == "accepted"]
        new = [sent.envelope for sent in accepted if sent.id not in self._booked]
        self._booked = {sent.id for sent in accepted}
        for envelope in new:
            held = np.array([self._held[envelope.metric, envelope.day]])
            book.add(envelope.metric, envelope.day, envelope.segment, held, np.ones(1, np.int64))
        self.reports += len(new)

    def _pick(self, shares: dict[Option, float]) -> Option:
        return list(shares)[self._rng.choice(len(shares), p=list(shares.values()))]


class SdkDevices:
    """All of a fleet's SDK devices, on one clock. Their state goes when the block ends."""

    def __init__(self, fleet: Fleet, pipeline: Pipeline, first: datetime.date, seed: int) -> None:
        self._clock = ManualClock(first)
        with ExitStack() as resources:
            folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="hubbub-")))
            self._devices = []
            for number in map(str, range(fleet.sdk_devices)):
                device = SdkDevice(
                    fleet, pipeline, self._clock, folder / number, f"{seed} {number}"
                )
                resources.callback(device.client.close)
                self._devices.append(device)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def reports(self) -> int:
        """How many have been acknowledged."""
        return sum(device.reports for device in self._devices)

    def live(self, day: Day, book: TruthBook) -> None:
        self._clock.now = ManualClock(day.date).now
        for device in self._devices:
            device.live(day, book)
