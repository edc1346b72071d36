"""The discrete Gaussian mechanism for a number."""

import math
from functools import cached_property

from hubbub.kinds.number import Number
from hubbub.randomizers.additive import AdditiveRandomizer
from hubbub.randomizers.gaussian_noise import (
    REACH,
    GaussianSettings,
    discrete_delta,
    discrete_sigma,
    gaussian_noise,
    noise_multiplier,
    noise_reach,
)
from hubbub.randomizers.grid import STEPS
from hubbub.randomizers.noise import Noise

# Just under what two bytes hold.
_MOST_OUTPUTS = 65_000


class GaussianRandomizer(AdditiveRandomizer):
    """Private up to `delta`. The grid is as fine as two bytes allow once the noise is added.

    Proof: two values are at most the range apart, and send the idle output equally often.
    Against "nothing" a value is half the range away, with what `noisy_ratio` leaves of epsilon;
    the idle output's own ratio is within e^epsilon. `delta` is the larger of the two cases.
    """

    Settings = GaussianSettings

    def __init__(self, kind: Number, epsilon: float, settings: GaussianSettings) -> None:
        multiplier = noise_multiplier(epsilon, settings.delta)
        steps = min(STEPS, int(_MOST_OUTPUTS / (1 + 2 * REACH * multiplier)) // 2 * 2)
        self.sigma = discrete_sigma(multiplier, steps)
        super().__init__(kind, epsilon, steps, margin=noise_reach(self.sigma))
        self.epsilon = epsilon
        self.delta = max(
            discrete_delta(epsilon, self.sigma, steps),
            discrete_delta(epsilon - math.log(self.noisy_ratio), self.sigma, steps / 2),
        )

    @cached_property
    def noise(self) -> Noise:
        return gaussian_noise(self.sigma)
