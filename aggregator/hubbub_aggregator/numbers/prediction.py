"""A number metric's error before there is any data."""

import numpy as np

from hubbub.definition import Definition
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.grid import GridDecoder


def mean_variance(definition: Definition, active_share: float = 1.0) -> float:
    """Reports times the variance of the mean, for values spread evenly over the range."""
    decoder = decoder_for(definition)
    assert isinstance(decoder, GridDecoder)
    positions = (np.arange(100) + 0.5) / 100
    devices = np.append(np.full(100, active_share / 100), 1 - active_share)
    residual = np.array([-0.5, 1])
    variance = residual @ decoder.covariance(positions, devices) @ residual
    return float(variance * (decoder.randomizer.kind.span / active_share) ** 2)
