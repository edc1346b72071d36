"""Decoders of numbers: unbiased sums, and how much each report's noise adds to them."""

from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.grid import NOTHING, GridRandomizer
from hubbub_aggregator.decoders.base import IntegerDecoder

Floats = NDArray[np.float64]
GridRandomizerT = TypeVar("GridRandomizerT", bound=GridRandomizer)

# A report's variance is close to a parabola in its level, so this many samples of it will do.
_VARIANCE_SAMPLES = 33


class GridDecoder(IntegerDecoder[GridRandomizerT]):
    """A position is a level as a fraction of the range."""

    # Outputs can be pooled into this many groups with no loss that a histogram would show.
    output_groups = 512

    @property
    def distinct_levels(self) -> tuple[int, int]:
        """Levels beyond these two give the same reports as they do."""
        return 0, self.randomizer.steps

    def readings(self) -> Floats:
        """A number for each output but the idle one, whose mean is linear in the level."""
        return np.arange(self.randomizer.idle_output, dtype=np.float64)

    @cached_property
    def weights(self) -> Floats:
        """Two rows of a weight for each output. Counters times the first are unbiased for the
        number of active devices, and times the second for the sum of their positions."""
        features = np.zeros((3, self.randomizer.outputs))
        features[0, :-1], features[1, :-1], features[2, -1] = 1, self.readings(), 1
        anchors = (*self.distinct_levels, NOTHING)
        expected = np.array([features @ self._law(code) for code in anchors])
        wanted = [[code != NOTHING, max(code, 0) / self.randomizer.steps] for code in anchors]
        return np.linalg.solve(expected, wanted).T @ features

    def covariance(self, positions: Floats, devices: Floats) -> Floats:
        """Of the two sums, given the `devices` at each position and, last, the idle ones."""
        *active, idle = self._report_covariances
        sampled = np.linspace(0, 1, _VARIANCE_SAMPLES)
        entries = np.reshape(active, (_VARIANCE_SAMPLES, 4)).T
        totals = [devices[:-1] @ np.interp(positions, sampled, entry) for entry in entries]
        covariance: Floats = np.reshape(totals, (2, 2)) + devices[-1] * idle
        return covariance

    @cached_property
    def _report_covariances(self) -> list[Floats]:
        levels = np.linspace(0, self.randomizer.steps, _VARIANCE_SAMPLES).round().astype(int)
        return [
            np.cov(self.weights, aweights=self._law(code), ddof=0) for code in (*levels, NOTHING)
        ]

    def _law(self, code: int) -> Floats:
        outputs = np.arange(self.randomizer.outputs)
        return np.diff(self.randomizer.chance_below(np.array(code), outputs), append=1).clip(0)
