"""A user's data file as groups of devices, ready to randomize."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.errors import FileError
from hubbub.kinds.vector import Vector
from hubbub.plan import Metric
from hubbub.randomizers import Codes
from hubbub.tables.tallies import read_tallies

# Past this, use the simulator. It is also the most that numpy can draw without replacement.
MAX_DEVICES = 10**9 - 1
_VECTOR_NUMBERS = 1 << 20

# Values that end with "nothing", the devices of all but that, and `Group`'s last two fields.
_Part = tuple[Any, list[int], int, str | None]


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
    if isinstance(metric.kind, Vector):
        parts = matrix_parts(path, metric.kind.size)
    else:
        parts = _table_parts(path, metric, column, decimal)
    encode = metric.definition.randomizer.encode
    total = 0
    for values, devices, invalid, first_invalid in parts:
        total += sum(devices) + idle
        if total > MAX_DEVICES:
            raise FileError(f"{path}: more than {MAX_DEVICES:,} devices; scale its counts down")
        yield Group(encode(values), np.array([*devices, idle]), invalid, first_invalid)
        idle = 0
    if idle:
        yield Group(encode([None]), np.array([idle]))
    elif not total:
        raise FileError(f"{path}: it holds no values")


def _table_parts(
    path: Path, metric: Metric, column: str | None, decimal: str | None
) -> Iterator[_Part]:
    tallies = read_tallies(path, metric.kind, column=column, fallback=metric.name, decimal=decimal)
    for tally in tallies:
        where = f"line {tally.first_invalid_line}" if tally.invalid else None
        yield [*tally.devices, None], list(tally.devices.values()), tally.invalid, where


def matrix_parts(path: Path, size: int) -> Iterator[_Part]:
    """A .npy file with a row for each device, a bounded number of rows at a time."""
    try:
        matrix = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise FileError(f"{path}: a vector metric reads a .npy file, a row a device") from None
    if matrix.shape[1:] != (size,) or matrix.dtype.kind not in "fiub":
        raise FileError(f"{path}: needs rows of {size} numbers, not {matrix.dtype} {matrix.shape}")
    step = max(1, _VECTOR_NUMBERS // size)
    for start in range(0, len(matrix), step):
        # Mapped afresh, so that the pages already read are let go.
        rows = np.lib.format.open_memmap(path, mode="r")[start : start + step]
        invalid = np.flatnonzero(~np.isfinite(rows).all(axis=1))
        where = f"row {start + invalid[0] + 1}" if len(invalid) else None
        yield np.vstack([rows, np.full(size, np.nan)]), [1] * len(rows), len(invalid), where
