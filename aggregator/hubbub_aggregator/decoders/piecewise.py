"""Decodes the Piecewise mechanism."""

from hubbub.randomizers.piecewise import PiecewiseRandomizer
from hubbub_aggregator.decoders.grid import GridDecoder


class PiecewiseDecoder(GridDecoder[PiecewiseRandomizer]):
    """The mean output is linear in the level as it stands."""
