"""Decodes projective geometry response over hashed text."""

import numpy as np

from hubbub.randomizers.hashing import HashFamily
from hubbub.randomizers.projective_text import ProjectiveTextRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.decoders.hashed import HashedDecoder, row_block
from hubbub_aggregator.decoders.projective import support_chances, supports


class ProjectiveTextDecoder(
    IntegerDecoder[ProjectiveTextRandomizer], HashedDecoder[ProjectiveTextRandomizer]
):
    @property
    def family(self) -> HashFamily:
        return self.randomizer.family

    def bucket_counts(self, counters: Counters, rows: range) -> Floats:
        geometry = self.randomizer.geometry
        own, other = support_chances(geometry, self.randomizer.boost)
        block = row_block(counters, rows, geometry.points)
        support = np.stack([supports(geometry, row, geometry.points) for row in block])
        counts: Floats = (support - other * block.sum(axis=1, keepdims=True)) / (own - other)
        return counts

    def variance(self) -> tuple[float, float]:
        own, other = support_chances(self.randomizer.geometry, self.randomizer.boost)
        return other * (1 - other) / (own - other) ** 2, own * (1 - own) / (own - other) ** 2
