"""Turns arrays of counts into the rows of a result, building only those that are asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.decoders.frequency import Floats, Indices
from hubbub_aggregator.frequencies.measurement import Measurement
from hubbub_aggregator.frequencies.significance import significance_cut, significant

COUNT_DECIMALS = 2
SHARE_DECIMALS = 8
# A row names no more of its indistinguishable values than this.
MOST_TWINS_NAMED = 20


def list_values(
    values: Sequence[str],
    measured: Measurement,
    best: Floats,
    top: int,
    among: Indices | None = None,
) -> dict[str, Any]:
    """The fields of `FrequencyEstimates` for the `top` largest of `best`; 0 lists all."""
    groups, group_size = measured.groups, measured.group_size
    best = best / group_size
    chosen = largest(best, top) if among is None else among[largest(best[among], top)]
    stands_out = significant(measured.z)
    columns = measured.intervals(best, chosen)
    # Any one of a group could hold all of its count, or none.
    for end in ("low", "share_low"):
        columns[end] *= group_size[chosen] == 1
    columns |= {"unbiased": measured.unbiased[chosen], "stderr": np.sqrt(measured.variance[chosen])}
    rows = records(columns, value=[values[i] for i in chosen], significant=stands_out[chosen])
    if groups is not None:
        _name_twins(rows, values, groups, chosen)
    cut = significance_cut(len(values), int(stands_out.sum()))
    return {
        "active": measured.active_interval,
        "values_tested": len(values),
        "noise_floor": round(cut * np.median(measured.noise.floor) ** 0.5, COUNT_DECIMALS)
        if len(values)
        else None,
        "estimates": rows,
    }


def largest(counts: Floats, top: int) -> Indices:
    """The places of the `top` largest counts, in order; 0 gives all."""
    places = np.arange(len(counts))
    if 0 < top < len(counts):
        places = np.flatnonzero(counts >= np.partition(counts, -top)[-top])
    return places[np.argsort(-counts[places], kind="stable")][: top or None]


def records(
    numbers: Mapping[str, Floats], **others: Sequence[Any] | NDArray[Any]
) -> list[dict[str, Any]]:
    """A dictionary for each row of these columns, with no more digits than mean anything."""
    columns = {
        name: array.round(SHARE_DECIMALS if "share" in name else COUNT_DECIMALS).tolist()
        for name, array in numbers.items()
    }
    for name, column in others.items():
        columns[name] = column.tolist() if isinstance(column, np.ndarray) else column
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _name_twins(
    rows: list[dict[str, Any]], values: Sequence[str], groups: Indices, chosen: Indices
) -> None:
    members: dict[int, list[str]] = {}
    for value, group in zip(values, groups.tolist(), strict=True):
        members.setdefault(group, []).append(value)
    for row, group in zip(rows, groups[chosen].tolist(), strict=True):
        others = [
            value for value in members[group][: MOST_TWINS_NAMED + 1] if value != row["value"]
        ]
        row["indistinguishable_from"] = others[:MOST_TWINS_NAMED]
