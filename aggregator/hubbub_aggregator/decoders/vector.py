"""Decoders of vectors."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import Decoder, RandomizerT


class VectorDecoder(Decoder[RandomizerT]):
    """Sums are in the metric's own units, and "nothing" adds zero to them."""

    @abstractmethod
    def total(self, counters: Counters) -> NDArray[np.float64]:
        """The unbiased sum of the clipped vectors."""

    @abstractmethod
    def active(self, counters: Counters) -> float:
        """The unbiased number of reports that were about a vector."""

    @abstractmethod
    def variances(self, active: float, idle: float) -> tuple[float, float]:
        """Of each coordinate of `total`, and of `active`, for so many reports of each sort."""
