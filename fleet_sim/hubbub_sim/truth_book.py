"""Keeps what the devices really held, for every report that was acknowledged."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub.kinds import Kind, Value
from hubbub.kinds.joint import Joint
from hubbub.kinds.number import Number
from hubbub.kinds.vector import Vector
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.truth import NUMBER_BINS, Cell, Tally, Truth, label
from hubbub_sim.fleet import Fleet

# A metric and its segment's labels.
_Key = tuple[str, tuple[tuple[str, str], ...]]


class TruthBook:
    """Given a folder, it writes a file there for each day, with `run` in its name."""

    def __init__(self, fleet: Fleet, folder: Path | None = None, run: str = "") -> None:
        self._fleet, self._folder, self._run = fleet, folder, run
        # Devices by the index of their value in the population. One past its end is "nothing".
        self._days: defaultdict[datetime.date, dict[_Key, Counters]] = defaultdict(dict)
        self._unsaved: set[datetime.date] = set()
        if folder:
            folder.mkdir(parents=True, exist_ok=True)

    def add(
        self,
        metric: str,
        day: datetime.date,
        segment: Mapping[str, str],
        indices: NDArray[np.int64],
        counts: NDArray[np.int64],
    ) -> None:
        """`counts[i]` devices held the population's value `indices[i]`, which are sorted."""
        size = len(self._fleet.populations[metric].values) + 1
        held = Counters(size, int(counts.sum()), counts, indices)
        cells, key = self._days[day], (metric, tuple(sorted(segment.items())))
        cells[key] = cells[key] + held if key in cells else held
        self._unsaved.add(day)

    def forget_before(self, day: datetime.date) -> None:
        for old in [each for each in self._days if each < day]:
            del self._days[old]

    def total(self, metric: str) -> Tally:
        parts = [
            held for cells in self._days.values() for key, held in cells.items() if key[0] == metric
        ]
        return self._tally(metric, Counters.total(parts), exact=True) if parts else Tally()

    def save(self) -> None:
        while self._folder and self._unsaved:
            day = self._unsaved.pop()
            cells = [
                Cell(metric=metric, day=day, segment=dict(segment), tally=self._tally(metric, held))
                for (metric, segment), held in self._days[day].items()
            ]
            Truth(cells=cells).save(self._folder / f"{day}_{self._run}.json")

    def _tally(self, metric: str, held: Counters, exact: bool = False) -> Tally:
        """Unless `exact`, numbers are rounded to bins, which is fine enough to draw."""
        kind, values = self._fleet.plan.metrics[metric].kind, self._fleet.populations[metric].values
        indices, counts = held.nonzero()
        counts = counts[indices < len(values)]
        present = [values[index] for index in indices[: len(counts)].tolist()]
        tally = Tally(reports=held.reports, active=int(counts.sum()))
        if present and isinstance(kind, Number | Vector):
            tally.sums = np.atleast_1d(counts @ np.array(present)).tolist()
        if not isinstance(kind, Vector):
            by_label: Counter[str] = Counter()
            for name, count in zip(_labels(kind, present, exact), counts.tolist(), strict=True):
                by_label[name] += count
            tally.counts = dict(by_label)
        return tally


def _labels(kind: Kind, values: Sequence[Value], exact: bool) -> Sequence[str]:
    if isinstance(kind, Joint):
        return [label(kind.split(value)) for value in values]
    if isinstance(kind, Number) and exact:
        return list(map(repr, values))
    if isinstance(kind, Number):
        width = kind.span / NUMBER_BINS
        bins = np.minimum((np.array(values) - kind.min) // width, NUMBER_BINS - 1)
        return [repr(centre) for centre in (kind.min + (bins + 0.5) * width).tolist()]
    return values
