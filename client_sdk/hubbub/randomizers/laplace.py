"""The discrete Laplace mechanism, clamped to the range."""

import math
from fractions import Fraction

import numpy as np

from hubbub.epsilon import of_ratio
from hubbub.kinds.number import Number
from hubbub.randomizers.additive import AdditiveRandomizer
from hubbub.randomizers.base import NoSettings
from hubbub.randomizers.grid import STEPS
from hubbub.randomizers.noise import Noise

# Aiming this far below epsilon leaves room for the rounding of the weights.
_ROUNDING_ROOM = 1e-9


class LaplaceRandomizer(AdditiveRandomizer):
    """Noise k has a chance proportional to `decay`^|k|, which falls by e^epsilon over the range.

    Clamping loses nothing: every output beyond an end has the same likelihood ratios.

    Proof: an output inside the range has one weight of the table as its chance, and an end has
    one tail. `_worst_ratio` compares the largest of each with the smallest that an input within
    some distance can give. Values lie within the range of any output, and "nothing" within half
    of it, where `noisy_ratio` applies as well. The idle output has `idle_ratio`.
    """

    def __init__(self, kind: Number, epsilon: float, settings: NoSettings) -> None:
        super().__init__(kind, epsilon, STEPS, margin=0)
        rate = (epsilon - _ROUNDING_ROOM) / STEPS
        self.decay = math.exp(-rate)
        chances = math.tanh(rate / 2) * np.exp(-rate * np.arange(1, STEPS + 1))
        # Any larger noise is clamped to the same output, so the last entry holds the whole tail.
        chances[-1] /= -math.expm1(-rate)
        self._noise = Noise(chances)
        against_nothing = self._worst_ratio(STEPS // 2) * self.noisy_ratio
        self.epsilon = of_ratio(max(self._worst_ratio(STEPS), against_nothing, self.idle_ratio))

    @property
    def noise(self) -> Noise:
        return self._noise

    def _worst_ratio(self, distance: int) -> Fraction:
        inside = self.noise.weights[STEPS:-1]
        tails = int(self.noise.weight_below(1)), int(self.noise.weight_below(1 - distance))
        return max(Fraction(int(inside.max()), int(inside[:distance].min())), Fraction(*tails))
