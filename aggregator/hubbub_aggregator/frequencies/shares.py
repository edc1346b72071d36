"""Intervals for a count's share of the active devices, whose number is itself an estimate."""

import numpy as np

from hubbub_aggregator.frequencies.mixture import Floats
from hubbub_aggregator.results import Z_95


def share_interval(
    count: Floats,
    variance: Floats,
    active: float,
    active_variance: float,
    covariance: float | Floats = 0.0,
) -> tuple[Floats, Floats]:
    """Fieller's 95% interval: every share s for which `count - s * active` could be zero.

    It is all of 0 to 1 while the fleet could be idle.
    """
    square = active**2 - Z_95**2 * active_variance
    if active <= 0 or square <= 0:
        return np.zeros_like(count), np.ones_like(count)
    linear = count * active - Z_95**2 * covariance
    constant = count**2 - Z_95**2 * variance
    reach = np.sqrt(np.maximum(linear**2 - square * constant, 0))
    return ((linear - reach) / square).clip(0, 1), ((linear + reach) / square).clip(0, 1)
