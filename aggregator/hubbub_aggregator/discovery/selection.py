"""Counts and intervals for strings that are reported only because their counts came out high."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

# Under Zipf's law the number of strings with count c falls as c to this power.
_ZIPF_EXPONENT = 2


def shrink(unbiased: NDArray[np.float64], variances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Tweedie's formula: rarer strings are more numerous, so a high count is partly luck."""
    safe = np.maximum(unbiased, np.sqrt(_ZIPF_EXPONENT * variances))
    return np.maximum(safe - _ZIPF_EXPONENT * variances / safe, 0)


def lower_limits(
    unbiased: NDArray[np.float64], stderr: NDArray[np.float64], cuts: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The counts that would give `unbiased` or more 2.5% of the times that they pass `cuts`."""
    low, high = np.zeros_like(unbiased), np.maximum(unbiased, 0)
    cuts = np.minimum(cuts, unbiased)
    for _ in range(48):
        middle = (low + high) / 2
        chance = log_ndtr((middle - unbiased) / stderr) - log_ndtr((middle - cuts) / stderr)
        too_small = chance < np.log(0.025)
        low, high = np.where(too_small, middle, low), np.where(too_small, high, middle)
    return low
