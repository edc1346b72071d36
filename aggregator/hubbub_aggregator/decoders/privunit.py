"""Decodes PrivUnit: adds up the chosen directions, then undoes the fixed rotation."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, erfc, poch

from hubbub.randomizers import Reports
from hubbub.randomizers.privunit import PrivunitRandomizer
from hubbub.randomizers.rotation import hadamard
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.vector import VectorDecoder

_PIECE_BITS = 1 << 21


class PrivunitDecoder(VectorDecoder[PrivunitRandomizer]):
    """Counts the directions that are negative in each coordinate and, last, the idle choices."""

    def fold(self, reports: Reports) -> Counters:
        randomizer = self.randomizer
        choices, seeds = randomizer.choices_and_seeds(reports)
        named = np.flatnonzero(choices != randomizer.idle_choice)
        counts = np.zeros(randomizer.directions + 1, np.int64)
        counts[-1] = len(reports) - len(named)
        piece = _PIECE_BITS // randomizer.directions
        for start in range(0, len(named), piece):
            part = named[start : start + piece]
            bits = randomizer.direction_bits(choices[part], seeds[part])
            counts[:-1] += np.unpackbits(bits, axis=1).sum(axis=0, dtype=np.uint16)
        return Counters.of(counts, len(reports))

    def total(self, counters: Counters) -> NDArray[np.float64]:
        randomizer = self.randomizer
        counts = counters.dense(np.float64)
        sums: NDArray[np.float64] = (counters.reports - counts[-1] - 2 * counts[:-1])[None]
        for flips in randomizer.spreading_signs[::-1]:
            sums = hadamard(sums) * flips
        scale = randomizer.kind.clip / (self._gain * randomizer.directions)
        return sums[0, : randomizer.kind.size] * scale

    def active(self, counters: Counters) -> float:
        when_active, when_idle = self._idle_chances
        chosen = float(counters.dense()[-1])
        return (counters.reports * when_idle - chosen) / (when_idle - when_active)

    def variances(self, active: float, idle: float) -> tuple[float, float]:
        """Along a vector's own direction the noise is a little less than this."""
        when_active, when_idle = self._idle_chances
        directions = active * (1 - when_active) + idle * (1 - when_idle)
        choices = active * when_active * (1 - when_active) + idle * when_idle * (1 - when_idle)
        return (
            directions * (self.randomizer.kind.clip / self._gain) ** 2,
            choices / (when_idle - when_active) ** 2,
        )

    @property
    def _idle_chances(self) -> tuple[float, float]:
        boost = self.randomizer.boost
        return boost.favoured * boost.low, boost.favoured * boost.high

    @cached_property
    def _gain(self) -> float:
        """The mean report, as a multiple of the unit vector that it is about.

        Only the favoured choices fail to cancel. They are the largest of the projections, which
        are independent Gaussians scaled to a fixed norm.
        """
        boost, count = self.randomizer.boost, self.randomizer.directions
        sizes = np.linspace(0, 9, 9001)
        density = math.sqrt(2 / math.pi) * np.exp(-(sizes**2) / 2)
        among_largest = bdtr(boost.favoured - 1, count - 1, erfc(sizes / math.sqrt(2)))
        largest = count * np.trapezoid(sizes * density * among_largest, sizes)
        mean_norm = math.sqrt(2) * poch(count / 2, 0.5)
        return float((boost.high - boost.low) * largest * math.sqrt(count) / mean_norm)
