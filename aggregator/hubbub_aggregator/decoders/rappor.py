"""Decodes RAPPOR."""

from functools import lru_cache

import numpy as np

from hubbub.randomizers import Codes
from hubbub.randomizers.rappor import RapporRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.bit_counting import RowDecoder
from hubbub_aggregator.decoders.frequency import Counts, FrequencyDecoder, Support
from hubbub_aggregator.rappor.bloom import bloom_cells, count_candidates

# Hashing a list takes longer than fitting it, and a question may fit it several times.
_cached_cells = lru_cache(maxsize=2)(bloom_cells)


class RapporDecoder(RowDecoder[RapporRandomizer], FrequencyDecoder[RapporRandomizer]):
    fits_jointly = True

    @property
    def _support(self) -> Support:
        return Support.independent(
            float(self.randomizer.one_rate), float(self.randomizer.zero_rate)
        )

    @property
    def rare_variance(self) -> float:
        return self._support.rare_variance / self.randomizer.hashes

    def count(self, counters: Counters, codes: Codes) -> Counts:
        randomizer = self.randomizer
        table = counters.dense(np.float64).reshape(randomizer.rows, randomizer.length + 1)
        cells = _cached_cells(tuple(codes), randomizer.rows, randomizer.hashes, randomizer.length)
        return count_candidates(table[:, :-1], table[:, -1], self._support, cells)
