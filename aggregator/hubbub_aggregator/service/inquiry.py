"""From a metric and a selection to the sketches that each estimator needs. All of it blocks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib import import_module
from itertools import accumulate
from typing import Any

from pydantic import Field

from hubbub.plan import Metric
from hubbub_aggregator import accounting, estimation, frequencies
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.results import Estimates
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.catalogue import Selection
from hubbub_aggregator.service.sums import Snapshot
from hubbub_store.serving import Refused
from hubbub_store.sketches import SketchSize

# Counts may borrow from this many days on either side; the nearest are offered one by one.
CONTEXT_DAYS = 7
NEAREST_DAYS = 2
# With no `from`, trends compare one week with the week before.
TREND_DAYS = 14
COUNTED_FAMILIES = ("frequencies", "discovery")


class DatedTrends(frequencies.Trends):
    since: date | None = Field(None, description="The first day of the later period.")


@dataclass(frozen=True)
class Inquiry:
    aggregator: Aggregator
    metric: Metric
    selection: Selection

    @property
    def family(self) -> str:
        return estimation.family(self.metric.kind)

    def estimates(self, top: int, thresholds: Sequence[float] = ()) -> Estimates:
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            context = self._context(snapshot, asked) if self.family == "frequencies" else []
            question = self._question(snapshot.add_up(asked), top)
        question = replace(
            question, context=context, thresholds=thresholds, candidates=self.metric.candidates()
        )
        return self._answer(estimation.estimate, question, snapshot, asked)

    def score(self, candidates: Sequence[str], top: int) -> Estimates:
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            question = replace(self._question(snapshot.add_up(asked), top), candidates=candidates)
        return self._answer(self._estimator("score"), question, snapshot, asked)

    def series(self, values: Sequence[str], top: int) -> Estimates:
        estimator = self._estimator("series")
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            question = self._question(snapshot.add_up(asked, by_day=True), top)
        if values:
            return self._answer(lambda posed: estimator(posed, values), question, snapshot, asked)
        question = replace(question, candidates=self._with_discovered(question))
        return self._answer(estimator, question, snapshot, asked)

    def trends(self, top: int) -> Estimates:
        """The later half of the selected reports, in whole days, against the earlier half."""
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            if asked and self.selection.first == date.min:
                last = asked[-1].key.day
                asked = [size for size in asked if (last - size.key.day).days < TREND_DAYS]
            since = _middle_day(asked)
            later = snapshot.add_up(size for size in asked if since and size.key.day >= since)
            earlier = snapshot.add_up(size for size in asked if since and size.key.day < since)
        periods = [self._question(sketches, top) for sketches in (later, earlier)]
        candidates = [value for period in periods for value in self._with_discovered(period)]
        question = replace(periods[0], context=earlier, candidates=candidates)
        trends = self._answer(self._estimator("trends"), question, snapshot, asked)
        return DatedTrends(**dict(trends), since=since)

    def require_counts(self) -> None:
        if self.family not in COUNTED_FAMILIES:
            raise self._unsupported()

    def _asked(self, snapshot: Snapshot) -> list[SketchSize]:
        return self.selection.pick(self._comparable(snapshot))

    def _comparable(self, snapshot: Snapshot) -> list[SketchSize]:
        """Leaves out the sketches of a time when the metric measured another sort of thing."""
        families = COUNTED_FAMILIES if self.family in COUNTED_FAMILIES else (self.family,)
        return [
            size
            for size in snapshot.sizes
            if estimation.family(snapshot.definition(size.key).kind) in families
        ]

    def _context(self, snapshot: Snapshot, asked: Sequence[SketchSize]) -> list[Sketch]:
        if not asked:
            return []
        sizes, selection = self._comparable(snapshot), self.selection
        nearest = selection.widened(NEAREST_DAYS)
        other_segments = [
            size
            for size in sizes
            if selection.has_day(size.key) and not selection.has_segment(size.key)
        ]
        near = [size for size in nearest.pick(sizes) if not selection.has_day(size.key)]
        around = selection.widened(CONTEXT_DAYS).pick(sizes)
        return [
            *snapshot.add_up(other_segments),
            *snapshot.add_up(near, by_day=True),
            *snapshot.add_up(size for size in around if not nearest.has_day(size.key)),
        ]

    def _question(self, sketches: Sequence[Sketch], top: int) -> Question:
        return Question(
            self.metric, sketches, top=top, min_reports=self.aggregator.plan.min_reports
        )

    def _with_discovered(self, question: Question) -> list[str]:
        """The listed candidates, and what a search of these reports finds."""
        listed = self.metric.candidates()
        if self.family != "discovery":
            return listed
        found: Any = estimation.estimate(replace(question, candidates=listed, top=0))
        return [*listed, *(row.value for row in found.estimates if row.significant)]

    def _estimator(self, name: str) -> Callable[..., Estimates]:
        """The family's own function of this name. Discovered strings are counted like any."""
        fallback = getattr(frequencies, name) if self.family in COUNTED_FAMILIES else None
        estimator = getattr(import_module(f"hubbub_aggregator.{self.family}"), name, fallback)
        if estimator is None:
            raise self._unsupported()
        return estimator

    def _answer(
        self,
        estimator: Callable[[Question], Estimates],
        question: Question,
        snapshot: Snapshot,
        asked: Sequence[SketchSize],
    ) -> Estimates:
        with Workers(self.aggregator.settings.scheduler) as workers:
            result = estimator(replace(question, executor=workers))
        if not (self.metric.shuffled and asked):
            return result
        batches = [(snapshot.definition(size.key), size.smallest_batch) for size in asked]
        shuffle = accounting.amplification_of(self.aggregator.plan, self.metric, batches)
        return result.model_copy(update={"shuffle": shuffle})

    def _unsupported(self) -> Refused:
        detail = f"{self.metric.name} is a {self.metric.kind.name}: ask for its estimates."
        return Refused(422, "wrong_kind", detail)


def _middle_day(sizes: Sequence[SketchSize]) -> date | None:
    """The day that splits the reports most evenly, or None when there are not two days."""
    by_day: Counter[date] = Counter()
    for size in sizes:
        by_day[size.key.day] += size.reports
    splits = zip(list(by_day)[1:], accumulate(by_day.values()), strict=False)
    half = by_day.total() / 2
    return min(splits, key=lambda split: abs(split[1] - half), default=(None, 0))[0]
