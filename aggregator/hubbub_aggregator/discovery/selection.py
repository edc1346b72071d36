"""Counts and intervals for strings that are reported only because their counts came out high."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.frequencies import ValueEstimate
from hubbub_aggregator.frequencies.listing import records

# Under Zipf's law the number of strings with count c falls as c to this power.
_ZIPF_EXPONENT = 2


def corrected(
    rows: Sequence[ValueEstimate], needed: Sequence[float], active: float
) -> list[ValueEstimate]:
    """The rows, given that none would be here with less than its `needed` share of its count.

    Selection only pushes counts up, so the upper limits hold as they are.
    """

    def column(name: str) -> Floats:
        return np.array([getattr(row, name) for row in rows], np.float64)

    unbiased, stderr, plain_low = column("unbiased"), column("stderr").clip(0.01), column("low")
    low = np.minimum(lower_limits(unbiased, stderr, unbiased * needed), plain_low)
    count = shrink(unbiased, stderr**2).clip(low, column("high"))
    share = count / max(active, count.max(initial=1))
    share_low = np.minimum(column("share_low") * low / plain_low.clip(0.01), share)
    changes = {"count": count, "low": low, "share": share, "share_low": share_low}
    changes["share_high"] = np.maximum(column("share_high"), share)
    return [row.model_copy(update=new) for row, new in zip(rows, records(changes), strict=True)]


def shrink(unbiased: Floats, variances: Floats) -> Floats:
    """Tweedie's formula: rarer strings are more numerous, so a high count is partly luck."""
    safe = np.maximum(unbiased, np.sqrt(_ZIPF_EXPONENT * variances))
    return np.maximum(safe - _ZIPF_EXPONENT * variances / safe, 0)


def lower_limits(unbiased: Floats, stderr: Floats, cuts: Floats) -> Floats:
    """The counts that would give `unbiased` or more 2.5% of the times that they pass `cuts`."""
    low, high = np.zeros_like(unbiased), np.maximum(unbiased, 0)
    cuts = np.minimum(cuts, unbiased)
    for _ in range(48):
        middle = (low + high) / 2
        chance = log_ndtr((middle - unbiased) / stderr) - log_ndtr((middle - cuts) / stderr)
        too_small = chance < np.log(0.025)
        low, high = np.where(too_small, middle, low), np.where(too_small, high, middle)
    return low
