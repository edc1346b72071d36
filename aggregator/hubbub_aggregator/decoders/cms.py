"""Decodes the Count Mean Sketch."""

from hubbub.randomizers.cms import CmsRandomizer
from hubbub.randomizers.hashing import HashFamily
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.bit_counting import RowDecoder
from hubbub_aggregator.decoders.frequency import Floats, Support
from hubbub_aggregator.decoders.hashed import HashedDecoder, row_block


class CmsDecoder(RowDecoder[CmsRandomizer], HashedDecoder[CmsRandomizer]):
    @property
    def family(self) -> HashFamily:
        return self.randomizer.family

    @property
    def _support(self) -> Support:
        rate = float(self.randomizer.rate)
        return Support.independent(1 - rate, rate)

    @property
    def rare_variance(self) -> float:
        return self._support.rare_variance

    @property
    def slope(self) -> float:
        return 0.0

    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        block = row_block(counters, rows, self.family.buckets + 1)
        return self._support.unbiased(block[:, :-1], block[:, -1:])
