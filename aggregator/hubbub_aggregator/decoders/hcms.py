"""Decodes the Hadamard Count Mean Sketch."""

import numpy as np

from hubbub.randomizers.hashing import HashFamily
from hubbub.randomizers.hcms import HcmsRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.decoders.hashed import HashedDecoder, row_block


class HcmsDecoder(IntegerDecoder[HcmsRandomizer], HashedDecoder[HcmsRandomizer]):
    @property
    def family(self) -> HashFamily:
        return self.randomizer.family

    @property
    def _gain(self) -> float:
        return 1 / (self.randomizer.boost.high - self.randomizer.boost.low)

    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        block = row_block(counters, rows, 2 * self.family.buckets)
        return _hadamard_transform(block[:, ::2] - block[:, 1::2]) * self._gain

    @property
    def rare_variance(self) -> float:
        return self._gain**2

    @property
    def slope(self) -> float:
        return -1.0


def _hadamard_transform(rows: Floats) -> Floats:
    """Each row's transform, as a Kronecker product of small matrices, which BLAS multiplies."""
    shape = rows.shape
    done = 1
    while done < shape[1]:
        side = min(32, shape[1] // done)
        indices = np.arange(side)
        matrix = 1.0 - 2 * (np.bitwise_count(indices[:, np.newaxis] & indices) & 1)
        rows = (
            rows.reshape(-1, side) @ matrix if done == 1 else matrix @ rows.reshape(-1, side, done)
        )
        done *= side
    return rows.reshape(shape)
