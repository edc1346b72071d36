"""Decodes unary encoding."""

import numpy as np

from hubbub.randomizers import Reports
from hubbub.randomizers.unary import UnaryRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.bit_counting import count_bits
from hubbub_aggregator.decoders.frequency import Support, SupportDecoder


class UnaryDecoder(SupportDecoder[UnaryRandomizer]):
    def fold(self, reports: Reports) -> Counters:
        sums = count_bits(reports, np.arange(len(reports)), np.array([len(reports)]))
        return Counters.of(sums[0, : self.randomizer.length], len(reports))

    @property
    def support(self) -> Support:
        return Support.independent(0.5, float(self.randomizer.rate))
