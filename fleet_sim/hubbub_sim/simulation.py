"""One run: a fleet lives some days, its reports go down a pipeline, and the result is scored."""

import datetime
import heapq
import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from hubbub.client.days import SECONDS_PER_DAY, date_of, day_of
from hubbub.kinds.text import Text
from hubbub.plan import Metric
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.results import Result
from hubbub_sim.crowd import Crowd, Group
from hubbub_sim.fleet import Day, Fleet, run_day
from hubbub_sim.pipelines import Pipeline, Stopped
from hubbub_sim.pipelines.base import PATIENCE_SECONDS
from hubbub_sim.scoring import Score, score
from hubbub_sim.sdk_devices import SdkDevices
from hubbub_sim.truth_book import TruthBook

# How often a living fleet sends the reports that have fallen due.
TICK_SECONDS = 10.0
# Below this many bytes of reports, starting worker processes takes longer than the work.
POOL_ABOVE_BYTES = 50 << 20
# A data file's strings are scored as candidates, down to this rank.
MOST_UNLISTED = 10_000
# Of a longer list, only this many of the largest estimates are fetched.
MOST_COMPARED = 20_000


class Delivered(Result):
    devices: int
    reports: int


class Outcome(Result):
    seed: int
    first_day: datetime.date
    last_day: datetime.date
    crowd: Delivered
    sdk: Delivered
    dishonest: Delivered
    # Empty when the reports went to a collector and no aggregator was named.
    metrics: list[Score]


class Simulation:
    """The run covers `days` days, of which today is the last. `truth_path` is a folder."""

    def __init__(
        self,
        fleet: Fleet,
        pipeline: Pipeline,
        days: int,
        *,
        seed: int | None = None,
        scheduler: str | None = None,
        truth_path: Path | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        pipeline.prepare(days)
        self.seed = secrets.randbits(32) if seed is None else seed
        self._fleet, self._pipeline, self._days = fleet, pipeline, days
        self._scheduler, self._clock = scheduler, clock
        self._last = date_of(day_of(clock()))
        self._first = self._last - datetime.timedelta(days - 1)
        self._crowd = Crowd(fleet, self.seed)
        self._reports = {"crowd": 0, "sdk": 0, "dishonest": 0}
        # Named so that a repeated run, which a collector counts once, replaces its own files.
        self.book = TruthBook(fleet, truth_path, f"{self.seed}-{fleet.devices}-{self._first}")

    def run(self, progress: Callable[[float], object] = lambda done: None) -> None:
        """Send every day in full. `progress` is told the share that is done: 1 only at the end."""
        with self._workers() as workers, self._sdk_devices() as devices:
            self._backfill(self._days, workers, devices, progress)
        progress(1.0)

    def live(self, progress: Callable[[float], object] = lambda done: None) -> None:
        """Send the days before today, then keep pace with the clock until the pipeline's `stop`."""
        self._pipeline.patience = math.inf
        with suppress(Stopped), self._sdk_devices() as devices:
            with self._workers() as workers:
                self._backfill(self._days - 1, workers, devices, progress)
                reached = self._catch_up(self._days - 1.0, workers, devices)
            progress(1.0)
            while True:
                self._pipeline.pause(TICK_SECONDS)
                reached = self._catch_up(reached, Workers(processes=1), devices)
        self._pipeline.stop.clear()
        self._pipeline.patience = PATIENCE_SECONDS

    def outcome(self, top: int = 10) -> Outcome:
        fleet, scores, rows = self._fleet, [], top and max(top, MOST_COMPARED)
        for name, metric in fleet.plan.metrics.items():
            truth = self.book.total(name)
            unlisted = self._unlisted(metric, truth.counts)
            if body := self._pipeline.estimates(metric, (self._first, self._last), unlisted, rows):
                scores.append(score(body, truth, top, self._watched(metric)))
        devices = {
            "crowd": fleet.devices - fleet.sdk_devices,
            "sdk": fleet.sdk_devices,
            "dishonest": sum(attack.devices for attack in fleet.attacks),
        }
        return Outcome(
            seed=self.seed,
            first_day=self._first,
            last_day=self._last,
            metrics=scores,
            **{who: Delivered(devices=n, reports=self._reports[who]) for who, n in devices.items()},
        )

    def _backfill(
        self, days: int, workers: Workers, devices: SdkDevices, progress: Callable[[float], object]
    ) -> None:
        def advance(whole_days: int, part: float) -> None:
            progress((whole_days + part) / self._days)

        for day in map(self._day, range(days)):
            self._send(day, self._crowd.groups(day), workers, devices, partial(advance, day.number))

    def _catch_up(self, reached: float, workers: Workers, devices: SdkDevices) -> float:
        """Send what fell due since `reached`, in days from the start. Returns how far that got."""
        now = self._clock() / SECONDS_PER_DAY - (self._first - date_of(0)).days
        # A host that slept for weeks skips the days that the collector would refuse.
        reached = max(reached, math.floor(now) - self._fleet.plan.late_days)
        while reached < now:
            number = math.floor(reached)
            day, until = self._day(number), min(now, number + 1)
            self._last = day.date
            self.book.forget_before(day.date - datetime.timedelta(self._fleet.plan.retention_days))
            groups = self._crowd.groups(day, reached - number, until - number)
            self._send(day, groups, workers, devices if reached == number else None)
            reached = until
        return reached

    def _send(
        self,
        day: Day,
        groups: Sequence[Group],
        workers: Workers,
        devices: SdkDevices | None,
        progress: Callable[[float], object] = lambda done: None,
    ) -> None:
        total, done = sum(group.size for group in groups), 0
        batches = chain.from_iterable(map(self._crowd.batches, groups))
        try:
            for batch in self._pipeline.send(batches, workers):
                self.book.add(batch.metric, batch.day, batch.segment, batch.indices, batch.counts)
                self._reports["dishonest" if batch.attack else "crowd"] += batch.size
                progress(done / total)
                done += batch.size
            if devices:
                devices.live(day, self.book)
        finally:
            if devices:
                self._reports["sdk"] = devices.reports
            self.book.save()

    def _day(self, number: int) -> Day:
        return run_day(self._first, number, self._days)

    def _sdk_devices(self) -> SdkDevices:
        return SdkDevices(self._fleet, self._pipeline, self._first, self.seed)

    def _workers(self) -> Workers:
        groups = self._crowd.groups(self._day(0))
        daily = sum(group.size * group.definition.randomizer.width for group in groups)
        # Sealing is slow, however short the reports.
        sealing = any(metric.shuffled for metric in self._pipeline.plan.metrics.values())
        worthwhile = sealing or daily * self._days > POOL_ABOVE_BYTES
        return Workers(self._scheduler, None if worthwhile else 1)

    def _unlisted(self, metric: Metric, held: dict[str, int]) -> list[str]:
        """The fleet's strings that the plan does not list, unless the point is to find them."""
        if not isinstance(metric.kind, Text) or metric.kind.discover:
            return []
        listed = set(metric.candidates())
        common = heapq.nlargest(MOST_UNLISTED, held, key=held.__getitem__)
        wanted = dict.fromkeys([*common, *self._watched(metric)])
        return [value for value in wanted if value not in listed]

    def _watched(self, metric: Metric) -> tuple[str, ...]:
        """Values that are listed whatever their rank: the trend, and those that attacks promote."""
        population = self._fleet.populations[metric.name]
        trend = [] if population.trending is None else [population.values[population.trending]]
        promoted = [attack.value for attack in self._fleet.attacks if attack.metric == metric.name]
        return tuple(value for value in (*trend, *promoted) if isinstance(value, str))
