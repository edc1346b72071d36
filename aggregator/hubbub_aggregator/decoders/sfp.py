"""Decodes the Sequence Fragment Puzzle."""

import numpy as np

from hubbub.randomizers import Reports
from hubbub.randomizers.prefix import PrefixRandomizer
from hubbub.randomizers.sfp import SfpRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.levels import Table
from hubbub_aggregator.decoders.prefix import TreeCodeDecoder, table_of


class SfpDecoder(TreeCodeDecoder[SfpRandomizer]):
    """Counts each half of a report on its own: first whole strings, then fragments."""

    discovery_z = 14.0

    @property
    def whole(self) -> PrefixRandomizer:
        return self.randomizer.whole

    def fold(self, reports: Reports) -> Counters:
        whole, fragment = self.randomizer.halves(reports)
        size = self.whole.outputs + self.randomizer.fragment.outputs
        both = Counters.of_outputs(np.concatenate([whole, self.whole.outputs + fragment]), size)
        return Counters(size, len(reports), both.values, both.indices)

    def fragments(self, counters: Counters) -> Table:
        return table_of(self.randomizer.fragment, counters.dense(np.float64, self.whole.outputs))
