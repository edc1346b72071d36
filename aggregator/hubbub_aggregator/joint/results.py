"""The estimates of a joint metric."""

from pydantic import Field

from hubbub.kinds.joint import SEPARATOR
from hubbub.tables.writing import Row
from hubbub_aggregator.results import Estimates, Result


class Cell(Result):
    """`count` is unbiased, so it may be negative. `low` and `high` bound `share`."""

    values: list[str]
    count: float
    stderr: float
    share: float
    low: float
    high: float


class Table(Result):
    fields: list[str]
    cells: list[Cell]


class JointEstimates(Estimates):
    columns = ("fields", "values", "count", "stderr", "share", "low", "high")

    tables: list[Table] = Field(default_factory=list)

    def rows(self) -> list[Row]:
        return [
            {
                "fields": SEPARATOR.join(table.fields),
                **cell.model_dump(),
                "values": SEPARATOR.join(cell.values),
            }
            for table in self.tables
            for cell in table.cells
        ]
