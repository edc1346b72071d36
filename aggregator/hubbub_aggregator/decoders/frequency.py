"""Decoders that count values."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers import Codes
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import Decoder, RandomizerT

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Counts:
    """Unbiased counts. One whose true count is f has the variance `noise` + `slope`·f."""

    unbiased: Floats
    noise: float
    slope: float


class FrequencyDecoder(Decoder[RandomizerT]):
    @abstractmethod
    def count(self, counters: Counters, codes: Codes) -> Counts:
        """How many reports were about each of `randomizer.encode(values)`, "nothing" included."""


def from_support(support: Floats, reports: int, own: float, other: float) -> Counts:
    """For reports that support their own value with chance `own`, and any other with `other`."""
    gap = own - other
    return Counts(
        unbiased=(support - reports * other) / gap,
        noise=reports * other * (1 - other) / gap**2,
        slope=(1 - own - other) / gap,
    )
