"""A user's data file as groups of devices, ready to randomize."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub.errors import FileError
from hubbub.plan import Metric
from hubbub.randomizers import Codes
from hubbub.tables.tallies import Tally, read_tallies

# Past this, use the simulator. It is also the most that numpy can draw without replacement.
MAX_DEVICES = 10**9 - 1
_VECTOR_NUMBERS = 1 << 20


@dataclass(frozen=True)
class Group:
    """`devices[i]` devices hold `codes[i]`. Of the idle ones, `invalid` held an invalid value."""

    codes: Codes
    devices: NDArray[np.int64]
    invalid: int = 0
    first_invalid: str | None = None


def read_groups(
    path: Path, metric: Metric, idle: int, column: str | None, decimal: str | None
) -> Iterator[Group]:
    """The file's devices, with the `idle` ones mixed into the first group."""
    if metric.kind.name == "vector":
        tallies = _vector_tallies(path, metric)
    else:
        tallies = (
            (list(tally.devices), list(tally.devices.values()), tally)
            for tally in read_tallies(
                path, metric.kind, column=column, fallback=metric.name, decimal=decimal
            )
        )
    encode = metric.definition.randomizer.encode
    unit = "row" if metric.kind.name == "vector" else "line"
    total = 0
    for values, devices, tally in tallies:
        total += sum(devices) + idle
        if total > MAX_DEVICES:
            raise FileError(f"{path}: more than {MAX_DEVICES:,} devices; scale its counts down")
        where = f"{unit} {tally.first_invalid_line}" if tally.invalid else None
        yield Group(encode([*values, None]), np.array([*devices, idle]), tally.invalid, where)
        idle = 0
    if idle:
        yield Group(encode([None]), np.array([idle]))
    elif not total:
        raise FileError(f"{path}: it holds no values")


def _vector_tallies(path: Path, metric: Metric) -> Iterator[tuple[list[object], list[int], Tally]]:
    size = metric.kind.meaning()["size"]
    try:
        matrix = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise FileError(f"{path}: a vector metric reads a .npy file, a row a device") from None
    if matrix.shape[1:] != (size,) or matrix.dtype.kind not in "fiub":
        raise FileError(f"{path}: needs rows of {size} numbers, not {matrix.dtype} {matrix.shape}")
    step = max(1, _VECTOR_NUMBERS // size)
    for start in range(0, len(matrix), step):
        # Mapped afresh, so that the pages already read are let go.
        rows = np.array(np.lib.format.open_memmap(path, mode="r")[start : start + step])
        values = [metric.kind.canonical(row) for row in rows]
        invalid = [number for number, value in enumerate(values, start + 1) if value is None]
        tally = Tally(invalid=len(invalid), first_invalid_line=min(invalid, default=None))
        yield values, [1] * len(values), tally
