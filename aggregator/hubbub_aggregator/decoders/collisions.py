"""Reads values from a sketch's rows, leaving out the rows where they meet a very common value.

A bucket is crowded when it holds far more than noise explains. That is no news for a value whose
other buckets are as full. For any other value it is a collision, and the remaining rows stand in.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Rows and columns.
Places = tuple[NDArray[np.intp], NDArray[np.intp]]

# A bucket this many standard errors above what a value explains belongs to another one.
CROWDED_Z = 5.0
# With fewer reports in a row, its buckets are too coarse to tell a crowd from luck.
LEAST_REPORTS_A_ROW = 8
# With fewer rows, the others cannot outvote one.
LEAST_ROWS = 3
# Where more buckets than this are crowded, collisions are the rule, and count as plain noise.
MOST_CROWDED = 0.05

_NONE: Places = (np.zeros(0, np.intp), np.zeros(0, np.intp))


class Block:
    """Some rows of unbiased bucket counts. Column 0, which "nothing" has to itself, is ignored.

    A row gets about `reports` reports, each adding `rare_variance` to every bucket's variance.
    """

    def __init__(
        self, table: Floats, reports: float, rare_variance: float, slope: float, sample_size: int
    ) -> None:
        self.rows = np.flatnonzero(table.any(axis=1))
        empty_rows = len(table) - len(self.rows)
        self._table = table[self.rows] if empty_rows else table
        self._offsets = np.arange(0, self._table.size, table.shape[1])[:, np.newaxis]
        self._noise = reports * rare_variance
        self._slope = slope
        # Chance alone is taken to lift a value by one standard error, or one report, in each row.
        self._least_level = max(self._noise**0.5, 1.0)

        buckets = self._table[:, 1:]
        can_vote = reports >= LEAST_REPORTS_A_ROW and len(self.rows) >= LEAST_ROWS
        crowded = self._find_crowded(buckets) if can_vote else _NONE
        self._has_crowds = len(crowded[0]) > 0
        # A bucket is measured against the other ordinary ones of its row.
        crowds = buckets[crowded]
        buckets[crowded] = 0
        ordinary = np.maximum(buckets.shape[1] - np.bincount(crowded[0], None, len(buckets)), 2)
        means = buckets.sum(axis=1) / ordinary
        buckets -= means[:, np.newaxis]
        buckets *= (ordinary / (ordinary - 1))[:, np.newaxis]
        buckets[crowded] = 0
        # Of the sum over these rows, for a value that nobody holds.
        self.variance = float(np.sum(np.einsum("ij,ij->i", buckets, buckets) / ordinary))
        # Ordinary buckets, with those of the empty rows in their proportion.
        step = max(1, table.size // sample_size)
        empty = np.zeros(empty_rows * table.shape[1] // step)
        self.sample = np.concatenate([buckets.flat[::step], empty])
        buckets[crowded] = crowds - means[crowded[0]]

    def read(self, buckets: NDArray[np.int64]) -> tuple[Floats, float | Floats]:
        """Each value's sum over `buckets[row, value]`, and the variance that lost rows add."""
        buckets += self._offsets
        found = self._table.take(buckets)
        sums = found.sum(axis=0)
        if not self._has_crowds:
            return sums, 0.0
        rows = len(self.rows)
        level = np.full(len(sums), self._least_level)
        common = np.flatnonzero(sums > rows * level)
        middle = (rows - 1) // 2
        typical = np.partition(found[:, common], middle, axis=0)[middle]
        level[common] = typical.clip(self._least_level)
        keep = found < self._limit(level)
        kept = np.maximum(keep.sum(axis=0), 1)
        found *= keep
        sums = found.sum(axis=0) * (rows / kept)
        # The rows that stand in also hold a sample of the value's own reports, not all of them.
        own = sums.clip(0) * (1 + self._slope)
        return sums, (self.variance + own) * (rows / kept - 1)

    def _limit(self, level: Floats) -> Floats:
        """The most that a bucket holds by chance, for a value with `level` reports in each row."""
        step = max(1 + self._slope, 0)
        # Reports come in whole steps, so few of them have a longer tail than a normal one.
        return level + CROWDED_Z * np.sqrt(self._noise + level * step) + CROWDED_Z**2 / 6 * step

    def _find_crowded(self, buckets: Floats) -> Places:
        limit = self._limit(np.array(self._least_level))
        crowded = buckets > limit + np.median(buckets[:, :: buckets.shape[1] // 64 + 1])
        if not 0 < np.count_nonzero(crowded) <= MOST_CROWDED * crowded.size:
            return _NONE
        return np.divmod(np.flatnonzero(crowded), buckets.shape[1])
