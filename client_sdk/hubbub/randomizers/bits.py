"""Reports that are bit vectors. Bit i is bit i % 8, from the lowest, of byte i // 8."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.epsilon import largest_ratio
from hubbub.randomizers.base import Randomizer, Reports
from hubbub.randomizers.integers import Integers

Bits = NDArray[np.uint8]

MAX_ROWS = 1 << 16
# Each binary digit of a flip rate costs a random bit for every bit of the report.
_SPENT_AT_LEAST = 0.9975


def flip_rate(epsilon: float) -> Fraction:
    """The shortest binary fraction r for which ln((1 - r)/r) is just under `epsilon`."""
    least = 1 / (1 + largest_ratio(epsilon))
    scale = 2
    while True:
        rate = Fraction(math.ceil(least * scale), scale)
        if math.log((1 - rate) / rate) >= _SPENT_AT_LEAST * epsilon:
            return rate
        scale *= 2


def noise(rate: Fraction, count: int, length: int, entropy: Entropy) -> Bits:
    """`count` vectors of `length` bits, each set with probability `rate`. Padding stays clear."""
    vectors = entropy.bits(rate, count * byte_length(length)).reshape(count, byte_length(length))
    if length % 8:
        vectors[:, -1] &= (1 << length % 8) - 1
    return vectors


def byte_length(length: int) -> int:
    return (length + 7) // 8


def locate(vectors: Bits, positions: Integers) -> tuple[Integers, Bits]:
    """For one bit of each vector: its byte's index in the flattened vectors, and its mask."""
    starts = np.arange(0, vectors.size, vectors.shape[1])
    return starts + (positions >> 3), np.uint8(1) << (positions & 7).astype(np.uint8)


def is_set(vectors: Bits, positions: Integers) -> NDArray[np.bool_]:
    indices, masks = locate(vectors, positions)
    found: NDArray[np.bool_] = vectors.ravel()[indices] & masks != 0
    return found


def log_coins(heads: Integers, tosses: Integers | int, chance: Fraction) -> NDArray[np.float64]:
    """The log-probability of one given sequence of tosses with so many heads."""
    return heads * math.log(chance) + (tosses - heads) * math.log(1 - chance)


def ones(vectors: Bits) -> NDArray[np.int64]:
    counts: NDArray[np.int64] = np.bitwise_count(vectors).sum(axis=1, dtype=np.int64)
    return counts


def has_clear_padding(vectors: Bits, length: int) -> NDArray[np.bool_]:
    return vectors[:, -1] >> (length - 1) % 8 <= 1


class RowRandomizer(Randomizer):
    """A report is a row number below `rows`, in two little-endian bytes, then `length` bits."""

    def __init__(self, rows: int, length: int) -> None:
        self.rows = rows
        self.length = length
        self.width = 2 + byte_length(length)
        self._layout = np.dtype([("row", "<u2"), ("bits", f"V{self.width - 2}")])

    def pack(self, rows: Integers, vectors: Bits) -> Reports:
        records = np.empty(len(rows), self._layout)
        records["row"] = rows
        records["bits"] = vectors.view(self._layout["bits"]).ravel()
        return records.view(np.uint8).reshape(-1, self.width)

    def unpack(self, reports: Reports) -> tuple[NDArray[np.uint16], Bits]:
        reports = np.ascontiguousarray(reports)
        return reports.view(self._layout)["row"].ravel(), reports[:, 2:]

    def well_formed(self, reports: Reports) -> NDArray[np.bool_]:
        rows, vectors = self.unpack(reports)
        return (rows < self.rows) & has_clear_padding(vectors, self.length)
