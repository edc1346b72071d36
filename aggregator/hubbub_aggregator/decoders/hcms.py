"""Decodes the Hadamard Count Mean Sketch."""

from hubbub.randomizers.hashing import HashFamily
from hubbub.randomizers.hcms import HcmsRandomizer
from hubbub.randomizers.rotation import hadamard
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
        return hadamard(block[:, ::2] - block[:, 1::2]) * self._gain

    @property
    def rare_variance(self) -> float:
        return self._gain**2

    @property
    def slope(self) -> float:
        return -1.0
