"""Decodes the discrete Gaussian mechanism for a vector: the noise averages out."""

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers import Reports
from hubbub.randomizers.vector_gaussian import VectorGaussianRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.vector import VectorDecoder


class VectorGaussianDecoder(VectorDecoder[VectorGaussianRandomizer]):
    def fold(self, reports: Reports) -> Counters:
        sums = self.randomizer.unpack(reports).sum(axis=0, dtype=np.int64)
        return Counters.of(sums, len(reports))

    def total(self, counters: Counters) -> NDArray[np.float64]:
        sums: NDArray[np.float64] = counters.dense(np.float64)[:-1]
        return sums * self._unit

    def active(self, counters: Counters) -> float:
        return counters.reports - float(counters.dense()[-1]) / self.randomizer.marker

    def variances(self, active: float, idle: float) -> tuple[float, float]:
        noise = (active + idle) * self.randomizer.sigma**2
        return noise * self._unit**2, noise / self.randomizer.marker**2

    @property
    def _unit(self) -> float:
        return self.randomizer.kind.clip / self.randomizer.scale
