"""A simulator's truth about exactly the figures that a page is showing."""

from datetime import date
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from hubbub.errors import HubbubError
from hubbub.plan import Metric
from hubbub_aggregator.results import Result
from hubbub_aggregator.truth import Tally, Truth, load_truth, truth_stamp

# Far more than any page draws.
_MOST = 20_000


class TruthQuestion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    first: date | None = None
    last: date | None = None
    segment: dict[str, str] = Field(default={})
    values: list[str] = Field(default=[], max_length=_MOST)
    bins: list[tuple[float, float]] = Field(default=[], max_length=1024)
    quantiles: list[float] = Field(default=[], max_length=100)
    cells: list[dict[str, str]] = Field(default=[], max_length=_MOST)
    days: list[date] = Field(default=[], max_length=3660)


class TrueFigures(Result):
    """Shares of active device-days, in the order asked. None where the simulator sent nothing."""

    values: list[float | None]
    mean: list[float]


class TruthAnswer(TrueFigures):
    bins: list[float | None]
    quantiles: list[float | None]
    cells: list[float | None]
    days: list[TrueFigures]


def answer(path: Path, metric: Metric, question: TruthQuestion) -> TruthAnswer:
    kind = metric.kind.name
    if (question.cells and kind != "joint") or (
        (question.bins or question.quantiles) and kind != "number"
    ):
        raise HubbubError(f"{metric.name} is a {kind}, and has no such figures")
    truth = _loaded(path, truth_stamp(path))
    tally = truth.total(metric.name, question.first, question.last, question.segment)
    daily = (truth.total(metric.name, day, day, question.segment) for day in question.days)
    return TruthAnswer(
        values=_shares(tally, question.values),
        mean=tally.mean(),
        bins=[tally.share_between(*edges) if tally.active else None for edges in question.bins],
        quantiles=[tally.quantile(share) for share in question.quantiles],
        cells=[_share(tally, tally.count_where(cell)) for cell in question.cells],
        days=[TrueFigures(values=_shares(day, question.values), mean=day.mean()) for day in daily],
    )


@lru_cache(maxsize=1)
def _loaded(path: Path, stamp: tuple[int, ...]) -> Truth:
    return load_truth(path)


def _shares(tally: Tally, values: list[str]) -> list[float | None]:
    return [_share(tally, tally.count(value)) for value in values]


def _share(tally: Tally, count: int) -> float | None:
    return count / tally.active if tally.active else None
