"""Integer counters that merge by addition."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import zstandard
from numpy.typing import DTypeLike, NDArray

Integers = NDArray[np.integer[Any]]

_FORMAT = 1
# Format, bytes in a value, whether it is sparse, size, reports, stored values.
_HEADER = struct.Struct("<BB?QQQ")
# Below one counter in this many, indices cost less than the zeros that they replace.
_SPARSE_BELOW = 16
# np.bincount widens its input first; pieces of this length stay in the processor's cache.
_COUNT_PIECE = 1 << 16


@dataclass(frozen=True, eq=False)
class Counters:
    """`size` counters, folded from `reports` reports. Never changed once made.

    With `indices` (sorted and distinct), `values` holds just those counters and the rest are 0.
    Without, it holds them all. Its type may be as narrow as int8: use `dense` for arithmetic.
    """

    size: int
    reports: int
    values: Integers
    indices: NDArray[np.int64] | None = None

    @classmethod
    def of(cls, values: Integers, reports: int) -> "Counters":
        return cls(values.size, reports, values.ravel())

    @classmethod
    def of_outputs(cls, outputs: Integers, size: int) -> "Counters":
        """How often each integer below `size` occurs among the reports' outputs."""
        if len(outputs) * _SPARSE_BELOW < size:
            indices, counts = np.unique(outputs, return_counts=True)
            return cls(size, len(outputs), counts, indices.astype(np.int64))
        piece = max(_COUNT_PIECE, 8 * size)
        totals = np.bincount(outputs[:piece], minlength=size)
        for start in range(piece, len(outputs), piece):
            totals += np.bincount(outputs[start : start + piece], minlength=size)
        return cls.of(totals, len(outputs))

    @classmethod
    def of_rows(cls, rows: Integers, values: Integers, height: int, reports: int) -> "Counters":
        """A matrix of `height` rows, in which only the sorted `rows` hold anything."""
        length = values.shape[1]
        if len(rows) == height:
            return cls.of(values, reports)
        if len(rows) * _SPARSE_BELOW < height:
            places, columns = np.nonzero(values)
            indices = rows[places].astype(np.int64) * length + columns
            return cls(height * length, reports, values[places, columns], indices)
        matrix = np.zeros((height, length), values.dtype)
        matrix[rows] = values
        return cls.of(matrix, reports)

    @classmethod
    def total(cls, parts: Iterable["Counters"]) -> "Counters":
        """The sum of one or more parts. It holds one part at a time, so `parts` may be lazy."""
        remaining = iter(parts)
        running = _Sum(next(remaining))
        for part in remaining:
            running.add(part)
        return running.result()

    def __add__(self, other: "Counters") -> "Counters":
        return Counters.total((self, other))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Counters)
            and (self.size, self.reports) == (other.size, other.reports)
            and all(map(np.array_equal, self.nonzero(), other.nonzero()))
        )

    def dense(self, dtype: DTypeLike = np.int64, start: int = 0, stop: int | None = None) -> Any:
        """A fresh array of the counters from `start` to `stop`: by default, of all."""
        stop = self.size if stop is None else min(stop, self.size)
        if self.indices is None:
            return self.values[start:stop].astype(dtype)
        part = slice(*np.searchsorted(self.indices, (start, stop)))
        array = np.zeros(stop - start, dtype)
        array[self.indices[part] - start] = self.values[part]
        return array

    def nonzero(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The indices and values of the counters that are not 0."""
        places = np.flatnonzero(self.values != 0)
        indices = places if self.indices is None else self.indices[places]
        return indices, self.values[places].astype(np.int64)

    def to_bytes(self) -> bytes:
        """A header, then Zstandard of the values and, if sparse, of the gaps between indices."""
        values = self.values.astype(_narrowest(_magnitude(self.values)).newbyteorder("<"))
        planes = [_planes(values)]
        if self.indices is not None:
            planes.append(_planes(np.diff(self.indices, prepend=0).astype("<u4")))
        sparse = self.indices is not None
        header = _HEADER.pack(
            _FORMAT, values.itemsize, sparse, self.size, self.reports, len(values)
        )
        return header + zstandard.compress(b"".join(planes), 1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Counters":
        version, itemsize, sparse, size, reports, count = _HEADER.unpack_from(stored)
        if version != _FORMAT:
            raise ValueError(f"counters of format {version} need a newer release")
        planes = np.frombuffer(zstandard.decompress(memoryview(stored)[_HEADER.size :]), np.uint8)
        values = _from_planes(planes[: count * itemsize], np.dtype(f"<i{itemsize}"))
        if not sparse:
            return cls(size, reports, values)
        gaps = _from_planes(planes[count * itemsize :], np.dtype("<u4"))
        return cls(size, reports, values, np.cumsum(gaps, dtype=np.int64))


class _Sum:
    """A running total, sparse while that is smaller, and never wider than its values need."""

    def __init__(self, first: Counters) -> None:
        self._size = first.size
        self._reports = first.reports
        self._waiting = [first]
        self._waiting_values = len(first.values)
        self._dense: Integers | None = None
        self._bound = 0

    def add(self, part: Counters) -> None:
        if part.size != self._size:
            raise ValueError("counters of different definitions cannot be added")
        self._reports += part.reports
        self._waiting.append(part)
        self._waiting_values += len(part.values)
        if self._waiting_values * _SPARSE_BELOW >= self._size:
            while self._waiting:
                self._add_densely(self._waiting.pop())

    def _add_densely(self, part: Counters) -> None:
        self._bound += _magnitude(part.values)
        if self._dense is None:
            self._dense = np.zeros(self._size, _narrowest(self._bound))
        elif self._bound > np.iinfo(self._dense.dtype).max:
            self._bound = _magnitude(self._dense) + _magnitude(part.values)
            self._dense = self._dense.astype(_narrowest(2 * self._bound), copy=False)
        if part.indices is None:
            np.add(self._dense, part.values, out=self._dense, casting="unsafe")
        else:
            self._dense[part.indices] += part.values.astype(self._dense.dtype)

    def result(self) -> Counters:
        if self._dense is not None:
            return Counters.of(self._dense, self._reports)
        if len(self._waiting) == 1:
            return self._waiting[0]
        every_index, every_value = zip(*(part.nonzero() for part in self._waiting), strict=True)
        indices, places = np.unique(np.concatenate(every_index), return_inverse=True)
        values = np.zeros(len(indices), np.int64)
        np.add.at(values, places, np.concatenate(every_value))
        return Counters(self._size, self._reports, values, indices)


def _magnitude(values: Integers) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def _narrowest(magnitude: int) -> np.dtype[Any]:
    return np.min_scalar_type(-min(magnitude, np.iinfo(np.int64).max) - 1)


def _planes(values: Integers) -> bytes:
    """Every value's first byte, then every second one: high bytes compress to almost nothing."""
    return values.view(np.uint8).reshape(-1, values.itemsize).T.tobytes()


def _from_planes(planes: NDArray[np.uint8], dtype: np.dtype[Any]) -> Integers:
    return np.stack(np.split(planes, dtype.itemsize), axis=1).view(dtype).ravel()
