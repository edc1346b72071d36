"""Decodes bipartite randomized response."""

from hubbub.randomizers.bipartite import BipartiteRandomizer
from hubbub_aggregator.decoders.grid import GridDecoder


class BipartiteDecoder(GridDecoder[BipartiteRandomizer]):
    @property
    def distinct_levels(self) -> tuple[int, int]:
        return self.randomizer.reach, self.randomizer.steps - self.randomizer.reach
