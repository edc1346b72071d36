"""Keeps what the devices really held, for every report that was acknowledged."""

import datetime
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.kinds import Value
from hubbub.kinds.joint import Joint
from hubbub.kinds.number import Number
from hubbub.kinds.vector import Vector
from hubbub.plan import Metric
from hubbub_aggregator.truth import NUMBER_BINS, Cell, Tally, Truth, label
from hubbub_sim.fleet import Fleet

Key = tuple[str, datetime.date, tuple[tuple[str, str], ...]]


class TruthBook:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._cells: dict[Key, Cell] = {}
        self._labels = {
            name: _labels(metric, fleet.populations[name].values)
            for name, metric in fleet.plan.metrics.items()
        }
        self._numbers = {
            name: np.array(population.values).reshape(len(population.values), -1)
            for name, population in fleet.populations.items()
            if isinstance(fleet.plan.metrics[name].kind, Number | Vector)
        }

    def add(
        self,
        metric: str,
        day: datetime.date,
        segment: Mapping[str, str],
        indices: NDArray[np.intp],
        counts: NDArray[np.int64],
        honest: bool = True,
    ) -> None:
        """`counts[i]` devices held the population's value `indices[i]`; past its end is nothing."""
        key = (metric, day, tuple(sorted(segment.items())))
        if key not in self._cells:
            self._cells[key] = Cell(metric=metric, day=day, segment=dict(segment), tally=Tally())
        tally = self._cells[key].tally
        tally.reports += int(counts.sum())
        if not honest:
            return
        active = indices < len(self._fleet.populations[metric].values)
        indices, counts = indices[active], counts[active]
        tally.active += int(counts.sum())
        if metric in self._numbers:
            tally.sums = (counts @ self._numbers[metric][indices] + (tally.sums or 0)).tolist()
        if labels := self._labels[metric]:
            held = tally.counts
            for index, count in zip(indices.tolist(), counts.tolist(), strict=True):
                held[labels[index]] = held.get(labels[index], 0) + count

    def forget_before(self, day: datetime.date) -> None:
        self._cells = {key: cell for key, cell in self._cells.items() if cell.day >= day}

    def truth(self) -> Truth:
        return Truth(cells=list(self._cells.values()))


def _labels(metric: Metric, values: Sequence[Value]) -> Sequence[str]:
    kind = metric.kind
    if isinstance(kind, Vector):
        return []
    if isinstance(kind, Joint):
        return [label(kind.split(value)) for value in values]
    if isinstance(kind, Number):
        width = kind.span / NUMBER_BINS
        bins = np.minimum((np.array(values) - kind.min) // width, NUMBER_BINS - 1)
        return [repr(centre) for centre in (kind.min + (bins + 0.5) * width).tolist()]
    return values
