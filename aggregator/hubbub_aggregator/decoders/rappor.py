"""Decodes RAPPOR."""

from hubbub.randomizers.rappor import RapporRandomizer
from hubbub_aggregator.decoders.bit_counting import RowDecoder


class RapporDecoder(RowDecoder[RapporRandomizer]):
    pass
