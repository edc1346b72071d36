"""Decodes projective geometry response over hashed text."""

from hubbub.randomizers.hashing import HashFamily
from hubbub.randomizers.projective_text import ProjectiveTextRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Floats, Support
from hubbub_aggregator.decoders.hashed import HashedDecoder, row_block
from hubbub_aggregator.decoders.projective import support_of, supports


class ProjectiveTextDecoder(
    IntegerDecoder[ProjectiveTextRandomizer], HashedDecoder[ProjectiveTextRandomizer]
):
    @property
    def family(self) -> HashFamily:
        return self.randomizer.family

    @property
    def _support(self) -> Support:
        return support_of(self.randomizer.geometry, self.randomizer.boost)

    @property
    def rare_variance(self) -> float:
        return self._support.rare_variance

    @property
    def slope(self) -> float:
        return self._support.slope

    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        geometry = self.randomizer.geometry
        block = row_block(counters, rows, geometry.points)
        for row in block:
            row[:] = self._support.unbiased(supports(geometry, row, geometry.points), row.sum())
        return block
