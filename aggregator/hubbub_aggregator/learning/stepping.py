"""Turns folded updates into the next version of a model, each update exactly once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from hubbub.kinds.vector import Vector
from hubbub.learning.model import WEIGHT, Model
from hubbub.plan import Metric, Plan
from hubbub.plan.rounds import ROUND_LABELS, ROUND_SEGMENT, round_label
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.vectors import vector_decoder
from hubbub_store import Database, SketchKey, models, sketches
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.models import Lineage, Step, Watermark
from hubbub_store.serving import Job

LOOK_SECONDS = 0.1


@dataclass(frozen=True)
class Waiting:
    """The newest model, and how many reports of each sketch no step has used."""

    model: Model
    unapplied: Mapping[SketchKey, int]

    @property
    def reports(self) -> int:
        return sum(self.unapplied.values())

    @property
    def fresh(self) -> int:
        label = round_label(self.model.version)
        return sum(count for key, count in self.unapplied.items() if _round_of(key) == label)


class Trainer:
    """Any number of these, in any number of processes, may work on one database.

    Sketches only grow, and decoding is linear. So a step applies the difference between each
    sketch and its watermark, and moves the watermark in the transaction that stores the version.
    """

    def __init__(self, plan: Plan, database: Database) -> None:
        self._metrics = [metric for metric in plan.metrics.values() if metric.rounds]
        self._database = database
        self._known = KnownDefinitions(database, plan)
        self._seen: dict[str, int | None] = {}

    def jobs(self) -> list[Job]:
        return [Job("rounds", LOOK_SECONDS, self.look)] if self._metrics else []

    def look(self) -> None:
        """Step the models that are ready. It costs one small query while no sketch changes."""
        with self._database.reading() as connection:
            revisions = sketches.read_revisions(connection)
        for metric in self._metrics:
            if (revision := revisions.get(metric.name)) != self._seen.get(metric.name):
                self.step(metric)
                self._seen[metric.name] = revision

    def step(self, metric: Metric) -> bool:
        """Publish the next version if the newest has enough updates. Stale ones join in."""
        assert metric.rounds
        with self._database.reading() as connection:
            waiting = self.waiting(connection, metric)
            if waiting.fresh < metric.rounds.updates:
                return False
            total, watermarks = self._gains(connection, waiting)
        # By reports, not active devices: dividing by few of those would magnify the noise.
        change = total * (metric.rounds.learning_rate / waiting.reports)
        step = Step(
            version=waiting.model.version + 1,
            reports=waiting.reports,
            stale=waiting.reports - waiting.fresh,
            step_norm=float(np.linalg.norm(change)),
        )
        weights = (waiting.model.weights - change).astype(WEIGHT).tobytes()
        return models.publish(self._database, Lineage.of(metric), step, weights, watermarks)

    def waiting(self, connection: Connection, metric: Metric) -> Waiting:
        lineage = Lineage.of(metric)
        applied = models.read_applied_sizes(connection, metric.name)
        unapplied = {
            size.key: gain
            for size in sketches.read_sizes(connection, metric.name)
            if (gain := size.reports - applied.get(size.key, 0)) > 0
            and self._holds_updates(size.key, lineage)
        }
        return Waiting(models.read_newest(connection, lineage), unapplied)

    def _holds_updates(self, key: SketchKey, lineage: Lineage) -> bool:
        """A device that had no model names no round, and its report is noise alone."""
        kind = self._known.require(key.metric, key.digest).kind
        fits = isinstance(kind, Vector) and kind.size == lineage.size
        return fits and _round_of(key) in ROUND_LABELS

    def _gains(
        self, connection: Connection, waiting: Waiting
    ) -> tuple[NDArray[np.float64], dict[SketchKey, Watermark]]:
        """The sum of the unapplied updates, and the watermarks that say they have been applied."""
        total, watermarks = np.zeros(len(waiting.model.weights)), {}
        keys = list(waiting.unapplied)
        for key, stored in zip(keys, sketches.read_counters(connection, keys), strict=True):
            decoder = vector_decoder(self._known.require(key.metric, key.digest))
            counters = Counters.from_bytes(stored)
            total += decoder.total(counters)
            if earlier := models.read_applied_counters(connection, key):
                total -= decoder.total(Counters.from_bytes(earlier))
            watermarks[key] = Watermark(counters.reports, stored)
        return total, watermarks


def _round_of(key: SketchKey) -> str | None:
    label: str | None = json.loads(key.segment).get(ROUND_SEGMENT)
    return label
