"""The estimates of a number metric."""

import datetime

from pydantic import Field

from hubbub.tables.writing import Row
from hubbub_aggregator.results import Estimates, Interval, Result


class Quantile(Result):
    quantile: float
    value: float
    low: float
    high: float


class Bin(Result):
    """The share of active devices from `low` up to `high`. Only the last bin includes `high`."""

    low: float
    high: float
    share: float
    share_low: float
    share_high: float


class Above(Result):
    """The share of active devices whose value is greater than `threshold`."""

    threshold: float
    share: float
    low: float
    high: float


class NumberEstimates(Estimates):
    columns = ("statistic", "value", "low", "high")

    unit: str
    mean: Interval | None = None
    quantiles: list[Quantile] = Field(default_factory=list)
    histogram: list[Bin] = Field(default_factory=list)
    above: list[Above] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        mean = [self.mean] if self.mean else []
        lines = [
            *(("mean", m.value, m.low, m.high) for m in mean),
            *((f"quantile {q.quantile:g}", q.value, q.low, q.high) for q in self.quantiles),
            *((f"share above {a.threshold:.12g}", a.share, a.low, a.high) for a in self.above),
            *(
                (f"share from {b.low:.12g} to {b.high:.12g}", b.share, b.share_low, b.share_high)
                for b in self.histogram
            ),
        ]
        return [dict(zip(self.columns, line, strict=True)) for line in lines]


class DailyMean(Interval):
    day: datetime.date
    reports: int


class NumberSeries(Estimates):
    """The mean on each day that has enough data."""

    columns = ("day", "reports", "value", "low", "high")

    unit: str
    points: list[DailyMean]

    def rows(self) -> list[Row]:
        return [point.model_dump(mode="json") for point in self.points]
