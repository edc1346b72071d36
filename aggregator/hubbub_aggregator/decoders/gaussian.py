"""Decodes the discrete Gaussian mechanism for a number."""

from hubbub.randomizers.gaussian import GaussianRandomizer
from hubbub_aggregator.decoders.grid import GridDecoder


class GaussianDecoder(GridDecoder[GaussianRandomizer]):
    """The mean output is linear in the level as it stands."""

    # The noise is smooth, and far wider than one of these.
    output_groups = 96
