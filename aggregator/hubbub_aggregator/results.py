"""What the estimates of every kind have in common. These models are the HTTP bodies."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from hubbub.tables.writing import Row, to_csv
from hubbub_aggregator.question import Question

# The standard normal's 97.5th percentile: every interval is a 95% one.
Z_95 = 1.959963984540054


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Interval(Result):
    value: float
    low: float
    high: float


class Active(Result):
    """How many of the reports were about a value, and not about "nothing"."""

    count: float
    low: float
    high: float

    @classmethod
    def around(cls, count: float, stderr: float, reports: int) -> "Active":
        ends = (count, count - Z_95 * stderr, count + Z_95 * stderr)
        count, low, high = (min(max(end, 0.0), reports) for end in ends)
        return cls(count=count, low=low, high=high)


class Amplification(Result):
    """One report's privacy loss against the analyst, after shuffling."""

    epsilon: float
    delta: float
    smallest_batch: int
    bound: str
    assumptions: str


class Estimates(Result):
    # The header of `rows`.
    columns: ClassVar[tuple[str, ...]] = ()

    metric: str
    kind: str
    mechanism: str
    # The most that any of these reports spent.
    epsilon: float
    delta: float
    reports: int
    enough_data: bool
    unit_of_count: str = "device-days, each counted once for every slot that this metric got"
    active: Active | None = None
    shuffle: Amplification | None = None

    @abstractmethod
    def rows(self) -> list[Row]:
        """The result as a flat table, for CSV and terminals."""

    def to_csv(self) -> str:
        return to_csv(self.rows(), self.columns)


def heading(question: Question) -> dict[str, Any]:
    """The fields of `Estimates` that follow from the question alone."""
    definitions = [sketch.definition for sketch in question.sketches]
    definitions = definitions or [question.metric.definition]
    return {
        "metric": question.metric.name,
        "kind": question.metric.kind.name,
        "mechanism": "+".join(sorted({definition.mechanism for definition in definitions})),
        "epsilon": max(definition.epsilon for definition in definitions),
        "delta": max(definition.randomizer.delta for definition in definitions),
        "reports": question.reports,
        "enough_data": question.enough_data,
    }
