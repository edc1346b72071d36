"""Published estimates beside the truth that only the simulator knows."""

import heapq
from collections.abc import Iterator
from typing import Any

from pydantic import computed_field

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


class Score(Result):
    metric: str
    mechanism: str
    epsilon: float
    # Reports that this fleet delivered, and reports behind the estimates.
    sent: int
    reports: int
    enough_data: bool
    active: Figure | None
    figures: list[Figure]
    # For ranked values: how many of the true top were in the estimated top.
    top_found: int | None = None
    # Values that were called significant, and that no honest device held.
    false_discoveries: int | None = None


def score(body: Body, truth: Tally, top: int, watched: tuple[str, ...] = ()) -> Score:
    """Compare an estimates body, listing every value, with the truth. A `top` of 0 lists all.

    Values are chosen by their true rank, so luck in the noise has no say in which are listed.
    """
    extras: Body = {"figures": []}
    if body["enough_data"] and truth.active:
        if "estimates" in body:
            extras = _ranked(body["estimates"], truth, top or len(truth.counts), watched)
        else:
            figures = {"number": _numbers, "joint": _cells, "vector": _coordinates}[body["kind"]]
            extras = {"figures": list(figures(body, truth))[: top or None]}
    active = body["active"]
    return Score(
        **{key: body[key] for key in ("metric", "mechanism", "epsilon", "reports", "enough_data")},
        sent=truth.reports,
        active=_figure("active", truth.active, active, "count") if active else None,
        **extras,
    )


def _figure(name: str, truth: float, row: Body | None, key: str) -> Figure:
    if row is None:
        return Figure(name=name, truth=truth)
    return Figure(name=name, truth=truth, estimate=row[key], low=row["low"], high=row["high"])


def _ranked(rows: list[Body], truth: Tally, top: int, watched: tuple[str, ...]) -> Body:
    published = {row["value"]: row for row in rows}
    leaders = heapq.nlargest(top, truth.counts, key=truth.count)
    return {
        "figures": [
            _figure(value, truth.count(value), published.get(value), "count")
            for value in dict.fromkeys([*leaders, *watched])
        ],
        "top_found": len(set(leaders) & {row["value"] for row in rows[: len(leaders)]}),
        "false_discoveries": sum(
            row["significant"] and not truth.count(row["value"]) for row in rows
        ),
    }


def _numbers(body: Body, truth: Tally) -> Iterator[Figure]:
    yield _figure("mean", truth.mean()[0], body["mean"], "value")
    for row in body["quantiles"]:
        share = row["quantile"]
        yield _figure(f"quantile {share:g}", truth.quantile(share) or 0.0, row, "value")


def _cells(body: Body, truth: Tally) -> Iterator[Figure]:
    for table in body["tables"]:
        for cell in table["cells"]:
            fields = dict(zip(table["fields"], cell["values"], strict=True))
            name = "share of " + ", ".join(f"{field} = {value}" for field, value in fields.items())
            yield _figure(name, truth.count_where(fields) / truth.active, cell, "share")


def _coordinates(body: Body, truth: Tally) -> Iterator[Figure]:
    for index, (true, mean) in enumerate(zip(truth.mean(), body["mean"], strict=False)):
        reach = Z_95 * body["stderr"]
        row = {"value": mean, "low": mean - reach, "high": mean + reach}
        yield _figure(f"mean[{index}]", true, row, "value")
