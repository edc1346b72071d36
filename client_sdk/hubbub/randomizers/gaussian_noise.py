"""Discrete Gaussian noise (Canonne, Kamath and Steinke 2020), and the delta that it costs."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from hubbub.randomizers.noise import Noise
from hubbub.schema import Real, Section

# The table stops this many standard deviations out, where under 1e-18 of the mass is left.
REACH = 9
# A bound on the total variation between the table and the true law: up to 2**16 weights
# rounded to 2**-63, floating-point error of a few parts in 1e16, and the tails.
_TABLE_ERROR = 1e-14
# Rounding a continuous Gaussian by a discrete one of this variance gives a discrete Gaussian of
# the summed variance, to within 1e-33 (Peikert 2010, the convolution theorem).
_ROUNDING_VARIANCE = 4


class GaussianSettings(Section):
    delta: Annotated[Real, Field(ge=1e-12, le=1e-4)] = 1e-6


def continuous_delta(epsilon: float, multiplier: float) -> float:
    """The exact delta of noise that is `multiplier` times the sensitivity (Balle and Wang 2018)."""
    centre, shift = epsilon * multiplier, 1 / (2 * multiplier)
    nearer, further = (math.erfc((centre + side) / math.sqrt(2)) / 2 for side in (-shift, shift))
    return nearer - math.exp(epsilon) * further


def noise_multiplier(epsilon: float, delta: float, coordinates: int = 1) -> float:
    """The least standard deviation, in sensitivities, that keeps `discrete_delta` within delta."""
    allowed = delta * (1 - 1e-6) - _table_delta(epsilon, coordinates)
    if allowed < delta / 2:
        raise ValueError("`delta` is too small for this epsilon and size; raise it or lower those")
    low, high = 1e-2, 1e4
    for _ in range(60):
        middle = math.sqrt(low * high)
        low, high = (
            (low, middle) if continuous_delta(epsilon, middle) <= allowed else (middle, high)
        )
    return high


def discrete_sigma(multiplier: float, sensitivity: float) -> float:
    return math.sqrt((multiplier * sensitivity) ** 2 + _ROUNDING_VARIANCE)


def discrete_delta(epsilon: float, sigma: float, sensitivity: float, coordinates: int = 1) -> float:
    """Delta for `gaussian_noise(sigma)` on each coordinate of integers `sensitivity` apart.

    Proof: that noise is continuous noise followed by a rounding that ignores the input, which
    adds no loss, and each of the two laws is then off by the table's error in each coordinate.
    """
    multiplier = math.sqrt(sigma**2 - _ROUNDING_VARIANCE) / sensitivity
    return continuous_delta(epsilon, multiplier) * (1 + 1e-7) + _table_delta(epsilon, coordinates)


def gaussian_noise(sigma: float) -> Noise:
    distances = np.arange(1, noise_reach(sigma) + 1)
    return Noise(np.exp(-((distances / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi)))


def noise_reach(sigma: float) -> int:
    return math.ceil(REACH * sigma)


def _table_delta(epsilon: float, coordinates: int) -> float:
    return (1 + math.exp(epsilon)) * coordinates * _TABLE_ERROR
