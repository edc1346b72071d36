"""What the count mean sketches share: a value's count is the sum of its buckets over the rows."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from hubbub.randomizers import Codes
from hubbub.randomizers.hashing import HashFamily
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import RandomizerT
from hubbub_aggregator.decoders.frequency import Counts, Floats, FrequencyDecoder

# Counters and look-ups handled at once, so that memory does not grow with the sketch.
_BLOCK = 1 << 18


class HashedDecoder(FrequencyDecoder[RandomizerT]):
    @property
    @abstractmethod
    def family(self) -> HashFamily: ...

    @abstractmethod
    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        """For each of these rows, the unbiased number of its reports in each bucket."""

    @abstractmethod
    def variance(self) -> tuple[float, float]:
        """What one report adds to the variance of another bucket's count, and of its own."""

    def count(self, counters: Counters, codes: Codes) -> Counts:
        family = self.family
        sums = np.zeros(len(codes))
        idle = 0.0
        for rows in self._blocks(len(codes)):
            table = self.bucket_counts(counters, rows)
            buckets = family.bucket(codes, np.asarray(rows)[:, np.newaxis])
            sums += np.take_along_axis(table, buckets, axis=1).sum(axis=0)
            idle += table[:, 0].sum()
        shared = family.buckets - 1
        counts = (sums - (counters.reports - idle) / shared) * shared / (shared - 1)
        other, own = self.variance()
        return Counts(np.where(codes == 0, idle, counts), counters.reports * other, own - other)

    def _blocks(self, values: int) -> Iterator[range]:
        step = max(1, _BLOCK // max(values, self.family.buckets))
        for first in range(0, self.family.rows, step):
            yield range(first, min(first + step, self.family.rows))


def row_block(counters: Counters, rows: range, length: int) -> Floats:
    """These rows of counters that are laid out in rows of `length`."""
    block: Floats = counters.dense(np.float64, rows.start * length, rows.stop * length)
    return block.reshape(len(rows), length)
