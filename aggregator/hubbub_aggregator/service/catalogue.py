"""What the store holds, without the counters: enough to list metrics and to spot a change."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import groupby

from hubbub.plan import OTHER, Plan
from hubbub_store import Database, SketchKey, backlog
from hubbub_store.sketches import SketchSize, read_revisions, read_sizes


@dataclass(frozen=True)
class Selection:
    """Some days, and for some segments the values to keep. By default, everything."""

    first: date = date.min
    last: date = date.max
    segments: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.first, self.last, frozenset(self.segments.items())))

    def has_day(self, key: SketchKey) -> bool:
        return self.first <= key.day <= self.last

    def has_segment(self, key: SketchKey) -> bool:
        # Reports from before a metric was split by a segment count as its "other".
        labels = labels_of(key.segment)
        return all(labels.get(name, OTHER) in kept for name, kept in self.segments.items())

    def pick(self, sizes: Iterable[SketchSize]) -> list[SketchSize]:
        return [size for size in sizes if self.has_day(size.key) and self.has_segment(size.key)]

    def widened(self, days: int) -> "Selection":
        margin = timedelta(days)
        first, last = max(self.first, date.min + margin), min(self.last, date.max - margin)
        return Selection(first - margin, last + margin, self.segments)


@lru_cache(maxsize=4096)
def labels_of(segment: str) -> Mapping[str, str]:
    labels: dict[str, str] = json.loads(segment)
    return labels


@dataclass(frozen=True, eq=False)
class Holdings:
    """One metric's retained sketches."""

    revision: tuple[int, date]
    sizes: Sequence[SketchSize]

    @cached_property
    def by_day(self) -> Mapping[date, int]:
        totals: Counter[date] = Counter()
        for size in self.sizes:
            totals[size.key.day] += size.reports
        return totals

    @cached_property
    def by_segment(self) -> Mapping[str, int]:
        totals: Counter[str] = Counter()
        for size in self.sizes:
            totals[size.key.segment] += size.reports
        return totals

    def fingerprint(self, selection: Selection) -> tuple[int, ...]:
        """Changes when a selected day does, so that today's reports leave last week cached."""
        first, last = selection.first, selection.last
        return tuple([mark for day, mark in self._marks.items() if first <= day <= last])

    @cached_property
    def _marks(self) -> Mapping[date, int]:
        days = groupby(self.sizes, lambda size: size.key.day)
        return {day: hash(tuple(sizes)) for day, sizes in days}


@dataclass(frozen=True)
class Catalogue:
    """One moment of the store, so a report is either pending or held, never both or neither."""

    holdings: Mapping[str, Holdings]
    pending: Mapping[str, int]
    quarantined: Mapping[str, int]


class CatalogueReader:
    def __init__(self, database: Database, plan: Plan, first_retained: Callable[[], date]) -> None:
        self._database = database
        self._plan = plan
        self._first_retained = first_retained
        self._lock = threading.Lock()
        self.latest = Catalogue({}, {}, {})

    def read(self) -> Catalogue:
        """Blocks, and reads again only the metrics that have changed."""
        with self._lock, self._database.reading() as connection:
            first = self._first_retained()
            revisions = read_revisions(connection)
            holdings = dict(self.latest.holdings)
            for name in self._plan.metrics:
                revision = (revisions.get(name, 0), first)
                if name not in holdings or holdings[name].revision != revision:
                    holdings[name] = Holdings(revision, read_sizes(connection, name, first))
            self.latest = Catalogue(
                holdings, backlog.count_pending(connection), backlog.count_quarantined(connection)
            )
            return self.latest
