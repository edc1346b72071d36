"""What is published about flags, choices, emoji and text."""

import datetime
from typing import ClassVar

from pydantic import Field

from hubbub.tables.writing import Row
from hubbub_aggregator.results import Estimates, Result


class ValueEstimate(Result):
    value: str
    # The best estimate, and its share of the active devices.
    count: float
    share: float
    unbiased: float
    stderr: float
    low: float
    high: float
    significant: bool
    share_low: float
    share_high: float
    # Values with the same Bloom bits. `unbiased` and `high` are then those of the whole group.
    indistinguishable_from: tuple[str, ...] = ()


class FrequencyEstimates(Estimates):
    columns: ClassVar[tuple[str, ...]] = tuple(ValueEstimate.model_fields)

    values_tested: int = 0
    # About the least unbiased count that is significant.
    noise_floor: float | None = None
    estimates: list[ValueEstimate] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        return value_rows(self.estimates)


def value_rows(estimates: list[ValueEstimate]) -> list[Row]:
    """Flat rows. The column for indistinguishable values is there only if some are."""
    rows = [dict(vars(estimate)) for estimate in estimates]
    twins = [" | ".join(row.pop("indistinguishable_from")) for row in rows]
    if any(twins):
        for row, names in zip(rows, twins, strict=True):
            row["indistinguishable_from"] = names
    return list(rows)


class Point(Result):
    day: datetime.date
    reports: int
    count: float
    low: float
    high: float
    share: float
    share_low: float
    share_high: float


class ValueSeries(Result):
    value: str
    points: list[Point]


class Series(Estimates):
    columns: ClassVar[tuple[str, ...]] = ("value", *Point.model_fields)

    series: list[ValueSeries] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        return [{"value": line.value, **vars(day)} for line in self.series for day in line.points]


class Change(Result):
    value: str
    share: float
    previous_share: float
    # The difference of the two shares, with its interval.
    change: float
    low: float
    high: float


class Trends(Estimates):
    columns: ClassVar[tuple[str, ...]] = ("direction", *Change.model_fields)

    previous_reports: int = 0
    rising: list[Change] = Field(default_factory=list)
    falling: list[Change] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        lists = {"rising": self.rising, "falling": self.falling}
        return [{"direction": name, **vars(row)} for name, rows in lists.items() for row in rows]
