"""Which of many estimates stand out, with a bounded share of false discoveries."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.results import Z_95

# Two-sided, like the intervals. So a list of values that are there, which looks at one side only,
# has half this rate.
FALSE_DISCOVERY_RATE = 0.05


def significance_cut(values_tested: int, discoveries: int = 1) -> float:
    """The z that the weakest of `discoveries` must reach among `values_tested`."""
    share = max(discoveries, 1) / max(values_tested, discoveries, 1)
    return -NormalDist().inv_cdf(FALSE_DISCOVERY_RATE / 2 * share)


def significant(z: NDArray[np.float64], tested: int | None = None) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's choice among `z`; `tested` is for when they are the best of more."""
    tested = max(tested or 0, len(z))
    strong = np.sort(z[z >= Z_95])
    discoveries = len(strong)
    # Each cut leaves fewer discoveries, which raises the next, until the two agree.
    while discoveries:
        cut = significance_cut(tested, discoveries)
        passing = len(strong) - int(np.searchsorted(strong, cut))
        if passing >= discoveries:
            return z >= cut
        discoveries = passing
    return np.zeros(len(z), dtype=np.bool_)
