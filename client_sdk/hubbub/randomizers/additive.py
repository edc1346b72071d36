"""Mechanisms that add noise to the level."""

import math
from abc import abstractmethod
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.epsilon import largest_ratio
from hubbub.kinds.number import Number
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.grid import NOTHING, GridRandomizer
from hubbub.randomizers.integers import Integers
from hubbub.randomizers.noise import TOTAL_WEIGHT, Noise


class AdditiveRandomizer(GridRandomizer):
    """Sends level plus noise, clamped to `margin` beyond the range, or else the idle output.

    "Nothing" stands in the middle of the range, at most half the range from any value. That
    spares half of epsilon, which pays for sending the idle output more often: `idle_ratio`
    compares the chances of that output, and `noisy_ratio` those of going without it.
    """

    def __init__(self, kind: Number, epsilon: float, steps: int, margin: int) -> None:
        super().__init__(kind, steps, steps + 2 * margin + 1)
        self.margin = margin
        whole, half = largest_ratio(epsilon), largest_ratio(epsilon / 2)
        chance = (half - 1) / (whole * half - 1)
        # Rounding the first up and the second down keeps both ratios within their bounds.
        self._active_threshold = math.ceil(chance * 2**64)
        self._idle_threshold = math.floor(chance * whole * 2**64)
        self.idle_ratio = Fraction(self._idle_threshold, self._active_threshold)
        self.noisy_ratio = Fraction(2**64 - self._active_threshold, 2**64 - self._idle_threshold)

    @property
    @abstractmethod
    def noise(self) -> Noise: ...

    def _centres(self, codes: Integers) -> Integers:
        return np.where(codes == NOTHING, self.steps // 2, codes) + self.margin

    def _thresholds(self, codes: Integers) -> NDArray[np.uint64]:
        idle, active = np.uint64(self._idle_threshold), np.uint64(self._active_threshold)
        return np.where(codes == NOTHING, idle, active)

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        noisy = self._centres(codes) + self.noise.draw(len(codes), entropy)
        idle = entropy.words(len(codes), np.uint64) < self._thresholds(codes)
        return np.where(idle, self.idle_output, noisy.clip(0, self.idle_output - 1))

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        code, outputs = codes[pick], self.unpack(reports).astype(np.int64)
        weights = self._weight_below(code, outputs + 1) - self._weight_below(code, outputs)
        idle = self._thresholds(code) / 2.0**64
        chances = np.where(outputs == self.idle_output, idle, (1 - idle) * weights / TOTAL_WEIGHT)
        with np.errstate(divide="ignore"):
            return np.log(chances)

    def chance_below(self, codes: Integers, outputs: Integers) -> NDArray[np.float64]:
        noisy = 1 - self._thresholds(codes) / 2.0**64
        return noisy * self._weight_below(codes, outputs) / TOTAL_WEIGHT

    def _weight_below(self, codes: Integers, outputs: Integers) -> NDArray[np.uint64]:
        weights = self.noise.weight_below(outputs - self._centres(codes))
        weights = np.where(outputs >= self.idle_output, np.uint64(TOTAL_WEIGHT), weights)
        return np.where(outputs <= 0, np.uint64(0), weights)
