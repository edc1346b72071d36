"""Mean, quantiles, histogram and shares of a number metric, over all its definitions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hubbub.errors import HubbubError
from hubbub.kinds.number import Number
from hubbub_aggregator.decoders.grid import Floats
from hubbub_aggregator.numbers.cells import whole_numbers
from hubbub_aggregator.numbers.distribution import Distribution
from hubbub_aggregator.numbers.results import (
    Above,
    Bin,
    DailyMean,
    NumberEstimates,
    NumberSeries,
    Quantile,
)
from hubbub_aggregator.numbers.tally import Tally, clearly_active
from hubbub_aggregator.question import Question, by_definition
from hubbub_aggregator.results import Active, Interval, heading

QUANTILES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
MAX_THRESHOLDS = 1000

_MOST_BINS = 24
_QUANTILE_STEPS = 4200
# No cell is ever fitted as empty, so a share this few half-widths from 0 or 1 may really be there.
_NEAR_AN_END = 1.5


def estimate(question: Question) -> NumberEstimates:
    current = question.metric.kind
    assert isinstance(current, Number)
    if len(question.thresholds) > MAX_THRESHOLDS or not np.isfinite(question.thresholds).all():
        raise HubbubError(f"give at most {MAX_THRESHOLDS:,} thresholds, each a finite number")
    blank = NumberEstimates(**heading(question), unit=current.unit)
    if not question.enough_data:
        return blank
    summary = _Summary(question)
    count, stderr = summary.active()
    found: dict[str, object] = {"active": Active.around(count, stderr, question.reports)}
    if not clearly_active(count, stderr):
        found["enough_data"] = False
    else:
        found["mean"], found["quantiles"] = summary.mean(), summary.quantiles()
        found["histogram"], found["above"] = summary.histogram(), summary.above(question.thresholds)
    return blank.model_copy(update=found)


def series(question: Question) -> NumberSeries:
    assert isinstance(question.metric.kind, Number)
    points = []
    for day in sorted({sketch.day for sketch in question.sketches if sketch.day}):
        daily = replace(question, sketches=[s for s in question.sketches if s.day == day])
        if daily.enough_data and clearly_active(*(summary := _Summary(daily)).active()):
            points.append(DailyMean(day=day, reports=daily.reports, **summary.mean().model_dump()))
    return NumberSeries(**heading(question), unit=question.metric.kind.unit, points=points)


def bin_edges(kind: Number) -> Floats:
    """The two ends, and the multiples of a round width between them."""
    power = 10.0 ** math.floor(math.log10(kind.span / _MOST_BINS))
    width = next(m * power for m in (1, 2, 5, 10) if kind.span / (m * power) <= _MOST_BINS)
    multiples = np.arange(math.floor(kind.min / width), math.ceil(kind.max / width) + 1) * width
    inner = [float(f"{edge:.14g}") for edge in multiples]
    return np.unique(np.clip([kind.min, *inner, kind.max], kind.min, kind.max))


class _Summary:
    def __init__(self, question: Question) -> None:
        totals = {d: c for d, c in by_definition(question.sketches).items() if c.reports}
        kinds = [definition.kind for definition in totals if isinstance(definition.kind, Number)]
        # A plan edit may have moved the range; the results span every range that reported.
        self._range = Number(min=min(k.min for k in kinds), max=max(k.max for k in kinds))
        self._parts = [Distribution(*total) for total in totals.items()]

    def active(self) -> tuple[float, float]:
        return Tally.total(part.sum_of_positions(0, 1, 0) for part in self._parts).active

    def mean(self) -> Interval:
        origin, span = self._range.min, self._range.span
        shares = self._shares(lambda part, lean: part.sum_of_positions(origin, span, lean))
        value, low, high = (origin + span * shares[:, 0]).tolist()
        return Interval(value=value, low=low, high=high)

    def quantiles(self) -> list[Quantile]:
        """A quantile's interval is where the interval of the share up to a point includes it."""
        grid = whole_numbers(self._range)
        exact = len(grid) > 0 and all(part.holds_whole_numbers for part in self._parts)
        if not exact:
            grid = np.linspace(self._range.min, self._range.max, _QUANTILE_STEPS + 1)
        share, least, most = self._up_to(grid)
        # The share only grows, so a bound at one point also binds those on one side of it.
        reached = np.maximum.accumulate([share, least, np.minimum.accumulate(most[::-1])[::-1]], 1)
        middle, last, first = (np.searchsorted(curve, QUANTILES) for curve in reached)
        # Between two points of the grid, the share may be reached anywhere.
        places = middle, np.minimum(first, middle) - (not exact), np.maximum(last, middle)
        value, low, high = grid.take(places, mode="clip")
        return [
            Quantile(quantile=quantile, value=value[i], low=low[i], high=high[i])
            for i, quantile in enumerate(QUANTILES)
        ]

    def histogram(self) -> list[Bin]:
        edges = bin_edges(self._range)
        lows, highs = edges[:-1], np.append(edges[1:-1], np.inf)
        shares = self._between(lows, highs, closed=False)
        return [
            Bin(low=edges[i], high=edges[i + 1], share=share, share_low=low, share_high=high)
            for i, (share, low, high) in enumerate(shares.T.tolist())
        ]

    def above(self, thresholds: Sequence[float]) -> list[Above]:
        if not len(thresholds):
            return []
        span = self._range.span
        points = np.clip(thresholds, self._range.min - span, self._range.max + span)
        return [
            Above(threshold=threshold, share=share, low=low, high=high)
            for threshold, (share, high, low) in zip(
                thresholds, (1 - self._up_to(points)).T.tolist(), strict=True
            )
        ]

    def _up_to(self, points: Floats) -> Floats:
        return self._between(np.array([-np.inf]), points, closed=True)

    def _between(self, lows: Floats, highs: Floats, *, closed: bool) -> Floats:
        share, low, high = self._shares(
            lambda part, lean: part.devices_between(lows, highs, lean, closed=closed)
        )
        low[share < _NEAR_AN_END * (share - low)] = 0
        high[1 - share < _NEAR_AN_END * (high - share)] = 1
        return np.array([share, low, high])

    def _shares(self, measure: Callable[[Distribution, int], Tally]) -> Floats:
        """Rows of estimates, lows and highs, for totals divided by the active devices."""

        def leaning(lean: int) -> Floats:
            return Tally.total(measure(part, lean) for part in self._parts).shares()

        share, low, high = leaning(0)
        if any(part.is_ambiguous for part in self._parts):
            low, high = leaning(-1)[1], leaning(1)[2]
        return np.array([share, np.minimum(low, share), np.maximum(high, share)])
