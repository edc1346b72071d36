"""Decodes randomized response."""

from hubbub.randomizers.rr import RrRandomizer
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Support, SupportDecoder


class RrDecoder(IntegerDecoder[RrRandomizer], SupportDecoder[RrRandomizer]):
    @property
    def support(self) -> Support:
        boost = self.randomizer.boost
        return Support(boost.high, boost.low, with_own=0, two_others=0)
