"""Who the simulated devices are."""

import datetime
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hubbub.plan import Metric, Plan
from hubbub.plan.category import WINDOW_DAYS, Category
from hubbub.plan.plan import OTHER
from hubbub_sim.dishonesty import Attack
from hubbub_sim.population import Population, Shares
from hubbub_sim.stock import stock_population

# The share of devices that choose one of a category's stricter tiers, if it has any.
STRICTER_SHARE = 0.2
_LOCALE_NAMES = ("locale", "language", "lang")


@dataclass(frozen=True)
class Day:
    date: datetime.date
    # Counted from the first of the run. Seeds use it, so that a run repeats on any date.
    number: int
    # How far the trend has gone, from 0 to 1.
    trend: float
    # This day, and those that follow it in the run.
    upload_chances: int


def run_day(first: datetime.date, number: int, days: int) -> Day:
    """A day of a run of `days`, in which the trend starts half-way and is full at the end."""
    start = days // 2
    trend = min(max((number - start + 1) / (days - start), 0.0), 1.0)
    return Day(first + datetime.timedelta(number), number, trend, max(days - number, 1))


@dataclass(frozen=True, eq=False)
class Fleet:
    plan: Plan
    devices: int
    # How many of `devices` run the real SDK. The rest are the crowd.
    sdk_devices: int = 0
    # Populations from data files, by metric. The other metrics get stock ones.
    data: Mapping[str, Population] = field(default_factory=dict)
    # The chance that a device has an event for a metric on a day.
    active_share: float = 0.8
    # The chance that a device is offline on a day. It uploads when it is next online.
    offline_share: float = 0.05
    # Dishonest devices come on top of `devices`.
    attacks: Sequence[Attack] = ()

    @cached_property
    def populations(self) -> dict[str, Population]:
        locales = list(self._locales({}))
        return {
            name: self.data.get(name) or stock_population(metric, locales)
            for name, metric in self.plan.metrics.items()
        }

    def value_shares(self, metric: Metric, segment: Mapping[str, str], day: Day) -> Shares:
        """What the active devices with these labels hold."""
        return self.populations[metric.name].shares(self._locales(segment), day.trend)

    def label_shares(self, segment_name: str) -> dict[str, float]:
        """Earlier values of a segment are more common."""
        values = self.plan.segments[segment_name]
        weights = [(0.5 if value == OTHER else 1) / rank for rank, value in enumerate(values, 1)]
        total = sum(weights)
        return {value: weight / total for value, weight in zip(values, weights, strict=True)}

    def segments_of(self, metric: Metric) -> list[tuple[dict[str, str], float]]:
        """Every combination of labels that a metric's reports carry, with its share."""
        combinations = itertools.product(*(self.label_shares(name).items() for name in metric.by))
        return [
            (
                {name: value for name, (value, _) in zip(metric.by, labels, strict=True)},
                math.prod(share for _, share in labels),
            )
            for labels in combinations
        ]

    def _locales(self, segment: Mapping[str, str]) -> dict[str, float]:
        """Taste follows the segment that names a language or, failing that, the first."""
        names = sorted(self.plan.segments, key=lambda name: name not in _LOCALE_NAMES)
        if not names:
            return {OTHER: 1.0}
        return {segment[names[0]]: 1.0} if names[0] in segment else self.label_shares(names[0])


def tier_shares(category: Category) -> dict[float, float]:
    """The share of devices at each daily epsilon."""
    stricter = {tier: STRICTER_SHARE / len(set(category.tiers)) for tier in category.tiers}
    return {category.daily_epsilon: 1 - sum(stricter.values()), **stricter}


def participation(category: Category, daily_epsilon: float) -> float:
    """The share of newly installed devices that long-run caps let report on a day."""
    daily = category.report_units(daily_epsilon) * category.reports_per_day
    caps = ((category.window_units, WINDOW_DAYS), (category.lifetime_units, category.lifetime_days))
    return min([1.0, *(cap // daily / days for cap, days in caps if cap is not None)])
