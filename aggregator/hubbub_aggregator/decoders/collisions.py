"""Reads values from a sketch's rows, leaving out the rows where they meet a very common value.

A bucket is crowded when it holds far more than noise explains. That is no news for a value whose
other buckets are as full. For any other value it is a collision, and the remaining rows stand in.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A bucket this many standard errors above what a value explains belongs to another one.
CROWDED_Z = 5.0
# With fewer reports in a row, its buckets are too coarse to tell a crowd from luck.
LEAST_REPORTS_A_ROW = 8
# With fewer rows, the others cannot outvote one.
LEAST_ROWS = 3
# Where more buckets than this are crowded, collisions are the rule, and count as plain noise.
MOST_CROWDED = 0.05


class Block:
    """Some rows of unbiased bucket counts. Column 0, which "nothing" has to itself, is ignored.

    A row gets about `reports` reports, each adding `rare_variance` to every bucket's variance.
    """

    def __init__(self, table: Floats, reports: float, rare_variance: float, slope: float) -> None:
        self.rows = np.flatnonzero(table.any(axis=1))
        self._empty_rows = len(table) - len(self.rows)
        self._table = table[self.rows] if self._empty_rows else table
        self._offsets = np.arange(0, self._table.size, table.shape[1])[:, np.newaxis]
        self._noise = reports * rare_variance
        self._slope = slope

        buckets = self._table[:, 1:]
        can_vote = reports >= LEAST_REPORTS_A_ROW and len(self.rows) >= LEAST_ROWS
        self._crowded = self._find_crowded(buckets) if can_vote else None
        # A bucket is measured against the other ordinary ones of its row.
        if self._crowded is None:
            ordinary = buckets.shape[1]
            buckets -= buckets.mean(axis=1, keepdims=True)
            buckets *= ordinary / (ordinary - 1)
            self._ordinary = buckets
        else:
            is_ordinary = ~self._crowded
            others = np.maximum(is_ordinary.sum(axis=1, keepdims=True) - 1, 1)
            buckets -= (buckets * is_ordinary).sum(axis=1, keepdims=True) / (others + 1)
            buckets *= 1 + is_ordinary / others
            self._ordinary = buckets[is_ordinary][np.newaxis]
        squares = float(np.einsum("ij,ij", self._ordinary, self._ordinary))
        # Of the sum over these rows, for a value that nobody holds.
        self.variance = squares / max(self._ordinary.size, 1) * len(self.rows)

    def sample(self, size: int) -> Floats:
        """About `size` of the ordinary buckets, with those of empty rows in their proportion."""
        step = max(1, (self._ordinary.size + self._empty_rows * self._table.shape[1]) // size)
        empty = np.zeros(self._empty_rows * self._table.shape[1] // step)
        return np.concatenate([self._ordinary.flat[::step], empty])

    def read(self, buckets: NDArray[np.int64]) -> tuple[Floats, float | Floats]:
        """Each value's sum over `buckets[row, value]`, and the variance that lost rows add to it."""
        buckets += self._offsets
        found = self._table.take(buckets)
        sums = found.sum(axis=0)
        if self._crowded is None:
            return sums, 0.0
        rows = len(self.rows)
        level = np.full(len(sums), self._noise**0.5)
        common = np.flatnonzero(sums > rows * level)
        middle = (rows - 1) // 2
        level[common] = np.partition(found[:, common], middle, axis=0)[middle].clip(level[0])
        keep = found < self._limit(level)
        kept = np.maximum(keep.sum(axis=0), 1)
        found *= keep
        return found.sum(axis=0) * (rows / kept), self.variance * (rows / kept - 1)

    def _limit(self, level: Floats) -> Floats:
        """The most that a bucket holds by chance, for a value with `level` reports in each row."""
        return level + CROWDED_Z * np.sqrt(self._noise + level * (1 + self._slope))

    def _find_crowded(self, buckets: Floats) -> NDArray[np.bool_] | None:
        # Noise alone is taken to lift a value by one standard error in each row.
        limit = self._limit(np.array(self._noise**0.5))
        crowded = buckets > limit + np.median(buckets[:, :: buckets.shape[1] // 64 + 1])
        return crowded if 0 < crowded.mean() <= MOST_CROWDED else None
