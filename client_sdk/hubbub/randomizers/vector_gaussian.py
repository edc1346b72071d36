"""The discrete Gaussian mechanism for a vector."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds.vector import Vector
from hubbub.randomizers.base import Codes, Picks, Randomizer, Reports
from hubbub.randomizers.gaussian_noise import (
    REACH,
    GaussianSettings,
    discrete_delta,
    discrete_sigma,
    gaussian_noise,
    noise_multiplier,
    noise_reach,
)
from hubbub.randomizers.noise import TOTAL_WEIGHT, Noise

# Just under what a signed pair of bytes holds.
_LARGEST_OUTPUT = 32_700
_COORDINATE = np.dtype("<i2")


class VectorGaussianRandomizer(Randomizer):
    """Rounds the vector to whole numbers, and adds noise to each. Private up to `delta`.

    Proof: rounding moves a vector by at most √size/2, so a code lies within `radius` of zero,
    and two codes within twice that. "Nothing" is `marker`, at most √3·`radius`, in one more
    coordinate, which is no further from any code. That is the sensitivity in `discrete_delta`.
    """

    Settings = GaussianSettings

    def __init__(self, kind: Vector, epsilon: float, settings: GaussianSettings) -> None:
        self.kind = kind
        self.width = _COORDINATE.itemsize * (kind.size + 1)
        multiplier = noise_multiplier(epsilon, settings.delta, kind.size + 1)
        self.radius = int(_LARGEST_OUTPUT / (2 + 2 * REACH * multiplier))
        # What a vector of length `clip` measures before rounding.
        self.scale = self.radius - math.isqrt(kind.size) // 2 - 1
        if self.scale < self.radius / 2:
            raise ValueError('this epsilon is too small for this `size`; use mechanism "privunit"')
        self.marker = math.isqrt(3 * self.radius**2)
        self.sigma = discrete_sigma(multiplier, 2 * self.radius)
        self.epsilon = epsilon
        self.delta = discrete_delta(epsilon, self.sigma, 2 * self.radius, kind.size + 1)

    @cached_property
    def noise(self) -> Noise:
        return gaussian_noise(self.sigma)

    def encode(self, values: Sequence[Any]) -> Codes:
        rows, idle = self.kind.stack(values)
        return np.column_stack([np.rint(rows * self.scale), idle * self.marker]).astype(np.int16)

    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        chosen = codes.take(picks, axis=0)
        noisy = chosen + self.noise.draw(chosen.size, entropy).reshape(chosen.shape)
        return noisy.astype(_COORDINATE).view(np.uint8)

    def unpack(self, reports: Reports) -> NDArray[np.int16]:
        return np.ascontiguousarray(reports).view(_COORDINATE)

    def well_formed(self, reports: Reports) -> NDArray[np.bool_]:
        coordinates, limit = self.unpack(reports), self.marker + noise_reach(self.sigma)
        return np.asarray((coordinates.min(axis=1) >= -limit) & (coordinates.max(axis=1) <= limit))

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        noise = self.unpack(reports).astype(np.int64) - codes[pick]
        weights = self.noise.weight_below(noise + 1) - self.noise.weight_below(noise)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(weights / float(TOTAL_WEIGHT)).sum(axis=1))
