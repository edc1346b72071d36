"""Values over time: series by day, and which ones are rising or falling."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.frequencies.counting import Counter, frequency_decoder, values_of
from hubbub_aggregator.frequencies.estimator import estimate
from hubbub_aggregator.frequencies.listing import SHARE_DECIMALS, largest, records
from hubbub_aggregator.frequencies.measurement import Measurement
from hubbub_aggregator.frequencies.results import Series, Trends
from hubbub_aggregator.frequencies.significance import significant
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.results import Z_95, heading

# With 90 days, this many lines are already a few megabytes of answer.
MAX_SERIES = 1000


def series(question: Question, values: Sequence[str] | None = None) -> Series:
    """Each day's count of `values`, by default the `top` significant ones of the whole range.

    Points are unbiased counts, held to what is possible: smoothing would flatten real changes.
    """
    labels = _labels(question, values) if values else _leaders(question)
    if not question.enough_data or not labels:
        return Series(**heading(question))
    counted = labels
    if any(frequency_decoder(sketch.definition).fits_jointly for sketch in question.sketches):
        counted = list(dict.fromkeys([*labels, *values_of(question)]))
    counter = Counter(question, counted)
    days = []
    for day, sketches in _by_day(question.sketches).items():
        if replace(question, sketches=sketches).enough_data:
            measured = counter.measure(sketches).without_groups()
            columns = measured.intervals(measured.unbiased, range(len(labels)))
            days.append(
                [{"day": day, "reports": measured.reports, **row} for row in records(columns)]
            )
    lines: list[Any] = [
        {"value": label, "points": [points[place] for points in days]}
        for place, label in enumerate(labels)
    ]
    return Series(**heading(question), series=lines)


def trends(question: Question) -> Trends:
    """The values whose share differs between the question's sketches and its context.

    Without a context, the last day that has enough reports is compared with the days before it.
    """
    recent, earlier = _two_periods(question)
    fields = heading(recent) | {"previous_reports": earlier.reports}
    if not (recent.enough_data and earlier.enough_data):
        return Trends(**fields | {"enough_data": False})
    counter = Counter(question, values_of(question))
    now, before = (counter.measure(side.sketches).without_groups() for side in (recent, earlier))
    fields["active"] = now.active_interval
    # With nobody clearly active on one side, there are no shares to compare.
    if not (now.active_interval.low and before.active_interval.low):
        return Trends(**fields)

    share, previous = now.unbiased / now.active, before.unbiased / before.active
    change = share - previous
    unchanged = (now.unbiased + before.unbiased) / (now.active + before.active)
    z = change / np.sqrt(_share_variance(now, unchanged) + _share_variance(before, unchanged))
    # A value cannot rise unless it is there now, nor fall unless it was. Those tests know the
    # noise's long tails.
    changed = significant(np.minimum(np.abs(z), np.where(change > 0, now.z, before.z)))
    reach = Z_95 * np.sqrt(_share_variance(now, share) + _share_variance(before, previous))

    def listed(direction: int) -> list[Any]:
        places = np.flatnonzero(changed & (direction * change > 0))
        chosen = places[largest(direction * change[places], question.top)]
        ends = {"change": change, "low": change - reach, "high": change + reach}
        return records(
            {"share": share[chosen].clip(0, 1), "previous_share": previous[chosen].clip(0, 1)},
            value=[counter.values[place] for place in chosen],
            **{name: end[chosen].round(SHARE_DECIMALS) for name, end in ends.items()},
        )

    return Trends(**fields, rising=listed(1), falling=listed(-1))


def _labels(question: Question, values: Sequence[str]) -> list[str]:
    if len(values) > MAX_SERIES:
        raise HubbubError(f"a series takes at most {MAX_SERIES:,} values")
    labels = [question.metric.kind.canonical(value) for value in values]
    if None in labels:
        place = labels.index(None) + 1
        raise HubbubError(f"value number {place} is not one that {question.metric.name} takes")
    return list(dict.fromkeys(filter(None, labels)))


def _leaders(question: Question) -> list[str]:
    whole_range = replace(question, context=(), top=min(question.top or MAX_SERIES, MAX_SERIES))
    return [row.value for row in estimate(whole_range).estimates if row.significant]


def _by_day(sketches: Sequence[Sketch]) -> dict[datetime.date, list[Sketch]]:
    days = defaultdict(list)
    for sketch in sketches:
        if sketch.day:
            days[sketch.day].append(sketch)
    return dict(sorted(days.items()))


def _two_periods(question: Question) -> tuple[Question, Question]:
    if question.context:
        return question, replace(question, sketches=question.context)
    days = [replace(question, sketches=day) for day in _by_day(question.sketches).values()]
    while days and not days[-1].enough_data:
        days.pop()
    earlier = [sketch for day in days[:-1] for sketch in day.sketches]
    return days[-1] if days else question, replace(question, sketches=earlier)


def _share_variance(measured: Measurement, share: Floats) -> Floats:
    """Randomization, the unknown number of active devices, and the luck of who used what."""
    share = share.clip(0, 1)
    count = share * measured.active
    randomization = measured.noise.variance(count) - 2 * share * measured.covariance
    variance = randomization + share**2 * measured.active_variance + count * (1 - share)
    return np.maximum(variance, 1e-9) / measured.active**2
