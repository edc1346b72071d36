"""Decodes projective geometry response: every value at once, by one circular correlation."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.geometry import Geometry
from hubbub.randomizers.integers import Boost
from hubbub.randomizers.projective import ProjectiveRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder
from hubbub_aggregator.decoders.correlation import Correlator
from hubbub_aggregator.decoders.frequency import Floats, Support, SupportDecoder

# With fewer reports, single precision still rounds to the exact whole numbers.
_SINGLE_PRECISION_REPORTS = 1 << 20
# One turn of a Python loop takes about as long as this many additions.
_LOOP_COST = 500


class ProjectiveDecoder(IntegerDecoder[ProjectiveRandomizer], SupportDecoder[ProjectiveRandomizer]):
    @property
    def support(self) -> Support:
        return support_of(self.randomizer.geometry, self.randomizer.boost)

    def supporters(self, counters: Counters) -> Floats:
        first = len(self.randomizer.kind.labels) + 1
        return supports(self.randomizer.geometry, counters.dense(counters.values.dtype), first)


def support_of(geometry: Geometry, boost: Boost) -> Support:
    own, other = geometry.support(boost.high / boost.low)
    with_own = geometry.overlap * boost.high
    # On average over the pairs, given that every output supports `favoured` points in all.
    two_others = (other * (geometry.favoured - 1) - with_own) / (geometry.points - 2)
    return Support(own, other, with_own, two_others)


def supports(geometry: Geometry, histogram: NDArray[Any], first: int) -> Floats:
    """For each x below `first`, how many of the outputs in `histogram` lie in x + D."""
    if geometry.favoured == 1:
        return histogram[:first].astype(np.float64)
    if np.count_nonzero(histogram != 0) * max(geometry.favoured, _LOOP_COST) < geometry.points:
        return _supports_of_few(geometry, histogram)[:first]
    exact = np.float32 if histogram.sum() < _SINGLE_PRECISION_REPORTS else np.float64
    correlator = _correlator(geometry, first, exact)
    return correlator.correlate(histogram).round().astype(np.float64)


def _supports_of_few(geometry: Geometry, histogram: NDArray[Any]) -> Floats:
    """Adds each output to the points that it supports, which beats a transform while it is rare."""
    found = np.zeros(geometry.points)
    for output in np.flatnonzero(histogram != 0):
        # A negative index wraps around, as the geometry does.
        found[output - geometry.hyperplane] += histogram[output]
    return found


@lru_cache(maxsize=4)
def _correlator(geometry: Geometry, first: int, dtype: type[np.floating[Any]]) -> Correlator:
    return Correlator(geometry.hyperplane, geometry.points, first, dtype)
