"""Decodes the Square Wave mechanism."""

from hubbub.randomizers.square_wave import SquareWaveRandomizer
from hubbub_aggregator.decoders.grid import GridDecoder


class SquareWaveDecoder(GridDecoder[SquareWaveRandomizer]):
    """The mean output is linear in the level as it stands."""
