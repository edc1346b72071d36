"""Decodes the discrete Laplace mechanism."""

from hubbub.randomizers.laplace import LaplaceRandomizer
from hubbub_aggregator.decoders.grid import Floats, GridDecoder


class LaplaceDecoder(GridDecoder[LaplaceRandomizer]):
    def readings(self) -> Floats:
        """Geometric noise has no memory, so what clamping cut off has the same mean for all."""
        readings = super().readings()
        overshoot = self.randomizer.decay / (1 - self.randomizer.decay)
        readings[0] -= overshoot
        readings[-1] += overshoot
        return readings
