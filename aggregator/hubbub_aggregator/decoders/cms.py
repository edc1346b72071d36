"""Decodes the Count Mean Sketch."""

from hubbub.randomizers.cms import CmsRandomizer
from hubbub.randomizers.hashing import HashFamily
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.bit_counting import RowDecoder
from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.decoders.hashed import HashedDecoder, row_block


class CmsDecoder(RowDecoder[CmsRandomizer], HashedDecoder[CmsRandomizer]):
    @property
    def family(self) -> HashFamily:
        return self.randomizer.family

    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        rate = float(self.randomizer.rate)
        block = row_block(counters, rows, self.family.buckets + 1)
        return (block[:, :-1] - rate * block[:, -1:]) / (1 - 2 * rate)

    def variance(self) -> tuple[float, float]:
        rate = float(self.randomizer.rate)
        each = rate * (1 - rate) / (1 - 2 * rate) ** 2
        return each, each
