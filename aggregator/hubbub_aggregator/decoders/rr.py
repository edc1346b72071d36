"""Decodes randomized response."""

import numpy as np

from hubbub.randomizers import Codes
from hubbub.randomizers.rr import RrRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Counts, FrequencyDecoder, from_support


class RrDecoder(IntegerDecoder[RrRandomizer], FrequencyDecoder[RrRandomizer]):
    def count(self, counters: Counters, codes: Codes) -> Counts:
        boost = self.randomizer.boost
        support = counters.dense(np.float64)[codes]
        return from_support(support, counters.reports, boost.high, boost.low)
