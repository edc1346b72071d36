"""Folds and estimates in this process, with the aggregator's own code and no server."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from hubbub.definition import Definition
from hubbub.plan import Metric, Plan
from hubbub.testing import FakeCollector
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.question import Question, Sketch
from hubbub_sim.crowd import Batch
from hubbub_sim.pipelines.base import Days, Pipeline, worked

# Parts are added up in handfuls: one at a time would copy a large sketch for each.
_WAITING_BYTES = 32 << 20


class LocalPipeline(Pipeline):
    transport: FakeCollector

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        # Shuffling changes no count, and the keys that open sealed reports are not here.
        metrics = {name: replace(metric, shuffled=False) for name, metric in plan.metrics.items()}
        self.plan = replace(plan, metrics=metrics, shuffle=None)
        self.collector_url = self.shuffler_url = "http://collector.invalid"
        self.transport = FakeCollector()
        self._parts: defaultdict[tuple[str, Definition], list[Counters]] = defaultdict(list)
        self._waiting_bytes = 0

    def prepare(self, days: int) -> None:
        """Any number of days will do: there is no upload window here."""

    def send(self, batches: Iterable[Batch], workers: Workers) -> Iterator[Batch]:
        for batch, counters in worked(_fold, batches, workers):
            self._parts[batch.metric, batch.definition].append(counters)
            self._waiting_bytes += counters.values.nbytes
            if self._waiting_bytes > _WAITING_BYTES:
                for parts in self._parts.values():
                    parts[:] = [Counters.total(parts)]
                self._waiting_bytes = 0
            yield batch

    def estimates(
        self, metric: Metric, days: Days, unlisted: Sequence[str], top: int
    ) -> dict[str, Any]:
        question = Question(
            metric,
            self.sketches(metric),
            candidates=[*metric.candidates(), *unlisted],
            top=top,
            min_reports=self.plan.min_reports,
        )
        return estimate(question).model_dump(mode="json")

    def sketches(self, metric: Metric) -> list[Sketch]:
        """For each definition, the sum of the crowd's and the SDK devices' reports."""
        envelopes = [sent for sent in self.transport.envelopes if sent.metric == metric.name]
        sketches = []
        for definition in dict.fromkeys(metric.definitions.values()):
            parts = list(self._parts.get((metric.name, definition), ()))
            payload = b"".join(e.reports for e in envelopes if e.digest == definition.digest)
            if payload:
                parts.append(decoder_for(definition).fold(definition.randomizer.split(payload)))
            if parts:
                sketches.append(Sketch(definition, Counters.total(parts)))
        return sketches


def _fold(batch: Batch) -> Counters:
    return decoder_for(batch.definition).fold(batch.reports())
