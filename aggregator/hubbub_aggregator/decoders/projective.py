"""Decodes projective geometry response: every value at once, by one circular correlation."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.geometry import Geometry
from hubbub.randomizers.integers import Boost
from hubbub.randomizers.projective import ProjectiveRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.frequency import Floats, Support, SupportDecoder


class ProjectiveDecoder(IntegerDecoder[ProjectiveRandomizer], SupportDecoder[ProjectiveRandomizer]):
    @property
    def support(self) -> Support:
        return support_of(self.randomizer.geometry, self.randomizer.boost)

    def supporters(self, counters: Counters) -> Floats:
        first = len(self.randomizer.kind.labels) + 1
        return supports(self.randomizer.geometry, counters.dense(np.float64), first)


def support_of(geometry: Geometry, boost: Boost) -> Support:
    own, other = geometry.support(boost.high / boost.low)
    with_own = geometry.overlap * boost.high
    # On average over the pairs, given that every output supports `favoured` points in all.
    two_others = (other * (geometry.favoured - 1) - with_own) / (geometry.points - 2)
    return Support(own, other, with_own, two_others)


def supports(geometry: Geometry, histogram: Floats, first: int) -> Floats:
    """For each x below `first`, how many of the outputs in `histogram` lie in x + D."""
    length = _smooth_length(geometry.points + first)
    spectrum = np.fft.rfft(np.concatenate([histogram, histogram[:first]]), length)
    spectrum *= _hyperplane_spectrum(geometry, length)
    return np.rint(np.fft.irfft(spectrum, length)[:first])


@lru_cache(maxsize=8)
def _hyperplane_spectrum(geometry: Geometry, length: int) -> NDArray[np.complex128]:
    indicator = np.zeros(length)
    indicator[geometry.hyperplane] = 1
    return np.fft.rfft(indicator).conj()


def _smooth_length(least: int) -> int:
    """A length that transforms quickly. scipy.fft has this too, but is slow to import."""
    return min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27))
