"""The bodies that only the service makes."""

import datetime

from pydantic import Field, SerializeAsAny

from hubbub.tables.writing import Row, to_csv
from hubbub_aggregator.frequencies import Trends
from hubbub_aggregator.results import Estimates, Result


class DatedTrends(Trends):
    since: datetime.date | None = Field(None, description="The first day of the later period.")


class OneDay(Result):
    day: datetime.date
    estimates: SerializeAsAny[Estimates]


class DailyEstimates(Estimates):
    """The series of a kind that has no single figure to follow."""

    days: list[OneDay] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        return [{"day": one.day, **row} for one in self.days for row in one.estimates.rows()]

    def to_csv(self) -> str:
        columns = self.days[0].estimates.columns if self.days else ()
        return to_csv(self.rows(), ("day", *columns))
