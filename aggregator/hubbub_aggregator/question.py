"""What an estimator is asked, and the counters that it is given to answer from."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hubbub.definition import Definition
from hubbub.plan import Metric
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.executors import Workers


@dataclass(frozen=True)
class Sketch:
    """The counters of one definition, for one day and segment or for several added up."""

    definition: Definition
    counters: Counters
    # None in a sum over days. A segment that was summed over is left out of `segment`.
    day: datetime.date | None = None
    segment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    metric: Metric
    # The reports that are asked about.
    sketches: Sequence[Sketch]
    # Other days and segments, disjoint from `sketches`, that an estimate may borrow from.
    context: Sequence[Sketch] = ()
    # For text: the canonical strings to score.
    candidates: Sequence[str] = ()
    # For numbers: give the share above each of these.
    thresholds: Sequence[float] = ()
    # How many values to list; 0 lists all.
    top: int = 0
    min_reports: int = 100
    # Where a long list of candidates is scored; without it, in this process.
    executor: Workers | None = None

    @property
    def reports(self) -> int:
        return sum(sketch.counters.reports for sketch in self.sketches)

    @property
    def enough_data(self) -> bool:
        return self.reports >= max(1, self.min_reports)


def by_definition(sketches: Iterable[Sketch]) -> dict[Definition, Counters]:
    """Each definition's total. Tiers and plan edits are decoded apart, and their counts added."""
    parts = defaultdict(list)
    for sketch in sketches:
        parts[sketch.definition].append(sketch.counters)
    return {definition: Counters.total(counters) for definition, counters in parts.items()}
