"""From a metric and a selection to the sketches that each estimator needs. All of it blocks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import accumulate, groupby
from typing import TypeVar

from hubbub.plan import Metric
from hubbub_aggregator import accounting, estimation, frequencies, numbers
from hubbub_aggregator.executors import Workers, WorkersError
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.results import Estimates
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.candidates import stamp
from hubbub_aggregator.service.catalogue import Selection
from hubbub_aggregator.service.results import DatedTrends
from hubbub_aggregator.service.series import Day, daily_estimates
from hubbub_aggregator.service.sums import Snapshot
from hubbub_store.serving import Refused
from hubbub_store.sketches import SketchSize

# Counts may borrow from this many days on either side; the nearest are offered one by one.
CONTEXT_DAYS = 7
NEAREST_DAYS = 2
# With no `from`, trends compare one week with the week before.
TREND_DAYS = 14
# Building and writing out a row holds the interpreter, and takes 2 kB until the answer is sent.
MAX_ROWS = 250_000
COUNTED_FAMILIES = ("frequencies", "discovery")

Answer = TypeVar("Answer", bound=Estimates)


@dataclass(frozen=True)
class Inquiry:
    aggregator: Aggregator
    metric: Metric
    selection: Selection

    @property
    def family(self) -> str:
        return estimation.family(self.metric.kind)

    @property
    def is_counted(self) -> bool:
        return self.family in COUNTED_FAMILIES

    def require_counts(self) -> None:
        if not self.is_counted:
            detail = f"{self.metric.name} is a {self.metric.kind.name}: ask for its estimates."
            raise Refused(422, "wrong_kind", detail)

    def estimates(self, top: int, thresholds: Sequence[float] = ()) -> Estimates:
        _check_rows(top, self.aggregator.candidates.of(self.metric))
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            context = self._context(snapshot, asked) if self.family == "frequencies" else []
            question = self._question(snapshot.add_up(asked), top)
        question = replace(question, context=context, thresholds=thresholds)
        return self._amplified(self._shared_out(estimation.estimate, question), snapshot, asked)

    def score(self, candidates: Sequence[str], top: int) -> Estimates:
        _check_rows(top, candidates)
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            question = replace(self._question(snapshot.add_up(asked), top), candidates=candidates)
        return self._amplified(self._shared_out(frequencies.score, question), snapshot, asked)

    def series(self, values: Sequence[str]) -> Estimates:
        """Of these values' counts, of a number's mean, or else of whole estimates."""
        with self.aggregator.snapshot(self.metric) as snapshot:
            asked = self._asked(snapshot)
            whole = self._question(snapshot.add_up(asked, by_day=self.family == "numbers"))
            result: Estimates
            if self.family == "numbers":
                result = numbers.series(whole)
            elif self.is_counted:
                result = self.aggregator.daily_counts.series(
                    whole, self._days(snapshot, asked), values
                )
            else:
                result = daily_estimates(whole, self._days(snapshot, asked))
        return self._amplified(result, snapshot, asked)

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
        question = replace(self._question(later, top), context=earlier)
        if self.family == "discovery":
            found = [
                value
                for sketches in (later, earlier)
                for value in leaders(estimation.estimate(self._question(sketches)))
            ]
            question = replace(question, candidates=[*question.candidates, *found])
        trends = DatedTrends(**dict(self._shared_out(frequencies.trends, question)), since=since)
        return self._amplified(trends, snapshot, asked)

    def _asked(self, snapshot: Snapshot) -> list[SketchSize]:
        return self.selection.pick(self._comparable(snapshot))

    def _comparable(self, snapshot: Snapshot) -> list[SketchSize]:
        """Leaves out the sketches of a time when the metric measured another sort of thing."""
        families = COUNTED_FAMILIES if self.is_counted else (self.family,)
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

    def _days(self, snapshot: Snapshot, asked: Sequence[SketchSize]) -> Iterator[Day]:
        def load(sizes: Sequence[SketchSize]) -> Question:
            return self._question(snapshot.add_up(sizes))

        # Where values are fitted together, a count depends on the other candidates.
        candidates_stamp = stamp(self.metric)
        for day, group in groupby(asked, lambda size: size.key.day):
            sizes = frozenset(group)
            yield Day(day, (sizes, candidates_stamp), partial(load, sorted(sizes)))

    def _question(self, sketches: Sequence[Sketch], top: int = 0) -> Question:
        return Question(
            self.metric,
            sketches,
            candidates=self.aggregator.candidates.of(self.metric),
            top=top,
            min_reports=self.aggregator.plan.min_reports,
        )

    def _shared_out(self, estimator: Callable[[Question], Answer], question: Question) -> Answer:
        """Workers start only if the estimator has enough work for several."""
        try:
            with Workers(self.aggregator.settings.scheduler) as workers:
                return estimator(replace(question, executor=workers))
        except WorkersError as error:
            raise Refused(503, "workers_unavailable", str(error), retry_after=60) from None

    def _amplified(self, result: Answer, snapshot: Snapshot, asked: Sequence[SketchSize]) -> Answer:
        if not (self.metric.shuffled and asked):
            return result
        batches = [(snapshot.definition(size.key), size.smallest_batch) for size in asked]
        shuffle = accounting.amplification_of(self.aggregator.plan, self.metric, batches)
        return result.model_copy(update={"shuffle": shuffle})


def leaders(result: Estimates) -> list[str]:
    """The significant values among counts, from the largest down."""
    assert isinstance(result, frequencies.FrequencyEstimates)
    return [row.value for row in result.estimates if row.significant]


def _check_rows(top: int, candidates: Sequence[str]) -> None:
    if min(top or len(candidates), len(candidates)) > MAX_ROWS:
        detail = f"An answer lists at most {MAX_ROWS:,} values. Give a `top` of that or less."
        raise Refused(422, "too_many_rows", detail)


def _middle_day(sizes: Sequence[SketchSize]) -> date | None:
    """The day that splits the reports most evenly, or None when there are not two days."""
    by_day: Counter[date] = Counter()
    for size in sizes:
        by_day[size.key.day] += size.reports
    splits = zip(list(by_day)[1:], accumulate(by_day.values()), strict=False)
    half = by_day.total() / 2
    return min(splits, key=lambda split: abs(split[1] - half), default=(None, 0))[0]
