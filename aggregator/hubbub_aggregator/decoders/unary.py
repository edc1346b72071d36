"""Decodes unary encoding."""

import numpy as np

from hubbub.randomizers import Codes, Reports
from hubbub.randomizers.unary import UnaryRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.bit_counting import count_bits
from hubbub_aggregator.decoders.frequency import Counts, FrequencyDecoder, from_support


class UnaryDecoder(FrequencyDecoder[UnaryRandomizer]):
    def fold(self, reports: Reports) -> Counters:
        sums = count_bits(reports, np.arange(len(reports)), np.array([len(reports)]))
        return Counters.of(sums[0, : self.randomizer.length], len(reports))

    def count(self, counters: Counters, codes: Codes) -> Counts:
        support = counters.dense(np.float64)[codes]
        return from_support(support, counters.reports, 0.5, float(self.randomizer.rate))
