"""Published estimates beside the truth that only the simulator knows."""

import heapq
import sys
from collections.abc import Sequence
from itertools import islice
from typing import Any

from pydantic import Field, computed_field

from hubbub_aggregator.results import Z_95, Result
from hubbub_aggregator.truth import Tally

Body = dict[str, Any]


class Figure(Result):
    """One true figure and its estimate, which is None for a value that was not published."""

    name: str
    truth: float
    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def covered(self) -> bool | None:
        """Whether the 95% interval holds the truth."""
        if self.low is None or self.high is None:
            return None
        return self.low <= self.truth <= self.high


class Ranking(Result):
    """How well the whole list of values was recovered."""

    top: int
    # How many of the true top are in the estimated top.
    top_found: int
    # Values that were called significant, and that no honest device held.
    false_discoveries: int
    # The share of the true counts that the estimates put on another value, or on none.
    total_variation: float


class Score(Result):
    metric: str
    mechanism: str
    epsilon: float
    # Reports that this fleet delivered, and reports behind the estimates.
    sent: int
    reports: int
    enough_data: bool
    active: Figure | None
    figures: list[Figure] = Field(default_factory=list)
    ranking: Ranking | None = None


def score(body: Body, truth: Tally, top: int, watched: Sequence[str] = ()) -> Score:
    """Compare an estimates body with the truth. A `top` of 0 lists all.

    Values are chosen by their true rank, so luck in the noise has no say in which are listed.
    """
    compared: Body = {}
    if body["enough_data"] and truth.active:
        compare = {"number": _numbers, "joint": _cells, "vector": _coordinates}.get(body["kind"])
        if compare:
            compared = {"figures": compare(body, truth, top or sys.maxsize)}
        else:
            compared = _ranked(body["estimates"], truth, top or sys.maxsize, watched)
    active = body["active"]
    return Score(
        **{key: body[key] for key in ("metric", "mechanism", "epsilon", "reports", "enough_data")},
        sent=truth.reports,
        active=_figure("active", truth.active, active, "count") if active else None,
        **compared,
    )


def _figure(name: str, truth: float, row: Body | None, key: str) -> Figure:
    if row is None:
        return Figure(name=name, truth=truth)
    return Figure(name=name, truth=truth, estimate=row[key], low=row["low"], high=row["high"])


def _ranked(rows: list[Body], truth: Tally, top: int, watched: Sequence[str]) -> Body:
    published, held = {row["value"]: row for row in rows}, truth.counts
    leaders = heapq.nlargest(top, held, key=held.__getitem__)
    in_place = sum(min(row["count"], held.get(row["value"], 0)) for row in rows)
    ranking = Ranking(
        top=len(leaders),
        top_found=len(set(leaders) & {row["value"] for row in rows[: len(leaders)]}),
        false_discoveries=sum(row["significant"] and row["value"] not in held for row in rows),
        total_variation=1 - in_place / truth.active,
    )
    figures = [
        _figure(value, truth.count(value), published.get(value), "count")
        for value in dict.fromkeys([*leaders, *watched])
    ]
    return {"figures": figures, "ranking": ranking}


def _numbers(body: Body, truth: Tally, top: int) -> list[Figure]:
    """The mean, and the quantiles nearest to the median."""
    rows = {row["quantile"]: row for row in body["quantiles"]}
    shares = sorted(heapq.nsmallest(top - 1, rows, key=lambda share: abs(share - 0.5)))
    return [
        _figure("mean", truth.mean()[0], body["mean"], "value"),
        *(_figure(f"quantile {q:g}", truth.quantile(q) or 0.0, rows[q], "value") for q in shares),
    ]


def _cells(body: Body, truth: Tally, top: int) -> list[Figure]:
    """Shares, from the table with the most fields."""
    tables = sorted(body["tables"], key=lambda table: -len(table["fields"]))
    cells = ((table["fields"], cell) for table in tables for cell in table["cells"])
    figures = []
    for names, cell in islice(cells, top):
        fields = dict(zip(names, cell["values"], strict=True))
        name = "share of " + ", ".join(f"{field} = {value}" for field, value in fields.items())
        figures.append(_figure(name, truth.count_where(fields) / truth.active, cell, "share"))
    return figures


def _coordinates(body: Body, truth: Tally, top: int) -> list[Figure]:
    reach = Z_95 * body["stderr"]
    pairs = zip(truth.mean(), body["mean"][:top], strict=False)
    return [
        Figure(name=f"mean[{i}]", truth=true, estimate=mean, low=mean - reach, high=mean + reach)
        for i, (true, mean) in enumerate(pairs)
    ]
