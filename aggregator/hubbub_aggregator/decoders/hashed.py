"""What the count mean sketches share: a value's count is the sum of its buckets over the rows.

Values that share a bucket add to each other's counts. The buckets themselves show by how much,
whether or not those values are listed: an absent value's count is a sum of random buckets.
"""

from abc import abstractmethod
from itertools import pairwise

import numpy as np

from hubbub.randomizers import Codes
from hubbub.randomizers.hashing import HashFamily
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import RandomizerT
from hubbub_aggregator.decoders.collisions import Block
from hubbub_aggregator.decoders.frequency import Counts, Floats, FrequencyDecoder
from hubbub_aggregator.decoders.tails import sum_z

# Counters handled at once, so that memory does not grow with the sketch.
_BLOCK = 1 << 18
# Enough rows in a block to outvote the one in which a value meets a very common one.
_LEAST_ROWS = 16
# Look-ups handled at once: they stay in the processor's cache.
_LOOK_UPS = 1 << 15
# Buckets kept to learn the shape of their distribution.
_SAMPLE = 1 << 18


class HashedDecoder(FrequencyDecoder[RandomizerT]):
    @property
    @abstractmethod
    def family(self) -> HashFamily: ...

    @abstractmethod
    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        """For each of these rows, the unbiased number of its reports in each bucket."""

    @property
    @abstractmethod
    def slope(self) -> float:
        """How much more a report adds to its own bucket's variance than to another's."""

    @property
    def look_ups(self) -> int:
        return self.family.rows

    def count(self, counters: Counters, codes: Codes) -> Counts:
        family = self.family
        randomization = max(counters.reports, 1) * self.rare_variance
        counts, lost_rows = np.zeros(len(codes)), np.zeros(len(codes))
        idle = noise = 0.0
        samples = []
        blocks, row_reports = self._blocks(), counters.reports / family.rows
        for rows in blocks:
            table = self.bucket_counts(counters, rows)
            idle += table[:, 0].sum()
            block = Block(
                table, row_reports, self.rare_variance, self.slope, _SAMPLE // len(blocks)
            )
            noise += block.variance
            samples.append(block.sample)
            numbers = (rows.start + block.rows)[:, np.newaxis]
            step = _LOOK_UPS // max(len(numbers), 1) + 1
            for start in range(0, len(codes) if len(numbers) else 0, step):
                part = slice(start, start + step)
                sums, extra_variance = block.read(family.bucket(codes[part], numbers))
                counts[part] += sums
                lost_rows[part] += extra_variance
        # A small sketch has too few buckets to measure its noise, which is at least this.
        noise = max(noise, randomization)
        is_nothing = codes == 0
        counts[is_nothing] = idle
        variance = np.where(is_nothing, randomization, noise + lost_rows)
        z = sum_z(counts / np.sqrt(variance), np.concatenate(samples), family.rows)
        return Counts(counts, noise, self.slope, z, inflation=variance / noise)

    def _blocks(self) -> list[range]:
        rows = self.family.rows
        blocks = max(1, rows // max(_LEAST_ROWS, _BLOCK // self.family.buckets))
        return [range(*ends) for ends in pairwise(rows * i // blocks for i in range(blocks + 1))]


def row_block(counters: Counters, rows: range, length: int) -> Floats:
    """These rows of counters that are laid out in rows of `length`."""
    block: Floats = counters.dense(np.float64, rows.start * length, rows.stop * length)
    return block.reshape(len(rows), length)
