"""Series, worked out one day at a time: a day of Apple's sketches is tens of megabytes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from hubbub_aggregator import estimation, frequencies
from hubbub_aggregator.frequencies.results import Point, ValueSeries
from hubbub_aggregator.question import Question
from hubbub_aggregator.results import heading
from hubbub_aggregator.service.results import DailyEstimates, OneDay
from hubbub_store.serving import Refused

# Of a vector's or a table's series: some tens of megabytes of answer.
MAX_DAILY_ROWS = 1_000_000
# About 50 MB.
MAX_CACHED_POINTS = 50_000


@dataclass(frozen=True)
class Day:
    day: date
    # Changes whenever the day's answers would.
    content: Hashable
    load: Callable[[], Question]


class DailyCounts:
    """Remembers each day's points, so that today's reports do not have every day decoded again."""

    def __init__(self) -> None:
        self._points: dict[tuple[Hashable, str], Sequence[Point]] = {}

    def series(
        self, whole: Question, days: Iterable[Day], values: Sequence[str]
    ) -> frequencies.Series:
        if not values:
            return frequencies.Series(**heading(whole))
        # Refuses a value that the metric does not take, even when there is no day to count it in.
        frequencies.series(replace(whole, sketches=()), values)
        lines: dict[str, list[Point]] = {str(whole.metric.kind.canonical(v)): [] for v in values}
        for day in days:
            for label, points in self._of(day, list(lines)).items():
                lines[label] += points
        series = [ValueSeries(value=label, points=line) for label, line in lines.items() if line]
        return frequencies.Series(**heading(whole), series=series)

    def _of(self, day: Day, labels: Sequence[str]) -> dict[str, Sequence[Point]]:
        known = self._points
        if missing := [label for label in labels if (day.content, label) not in known]:
            found = {
                line.value: line.points for line in frequencies.series(day.load(), missing).series
            }
            known |= {(day.content, label): found.get(label, ()) for label in missing}
            if len(known) > MAX_CACHED_POINTS:
                self._points = {}
        return {label: known[day.content, label] for label in labels}


def daily_estimates(whole: Question, days: Iterable[Day]) -> DailyEstimates:
    answered, rows = [], 0
    for day in days:
        if (estimates := estimation.estimate(day.load())).enough_data:
            answered.append(OneDay(day=day.day, estimates=estimates))
            if (rows := rows + len(estimates.rows())) > MAX_DAILY_ROWS:
                detail = f"The series has over {MAX_DAILY_ROWS:,} rows. Ask about fewer days."
                raise Refused(422, "too_many_rows", detail)
    return DailyEstimates(**heading(whole), days=answered)
