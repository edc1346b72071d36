"""What the devices of a fleet hold for one metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hubbub.kinds import Value

Shares = NDArray[np.float64]

# A trending value's share of active devices at its height.
TREND_SHARE = 0.08


@dataclass(frozen=True, eq=False)
class Population:
    """Canonical values, and how common each is. Every kind is a finite table of this form."""

    values: Sequence[Value]
    weights: Shares
    # Where locales differ, weights that replace the common ones.
    by_locale: Mapping[str, Shares] = field(default_factory=dict)
    # The index of a value that becomes popular half-way through the run.
    trending: int | None = None

    def shares(self, locales: Mapping[str, float], trend: float = 0.0) -> Shares:
        """Each value's share among these locales, when the trend has gone this far (0 to 1)."""
        mixed = np.zeros(len(self.values))
        for locale, share in locales.items():
            weights = self.by_locale.get(locale, self.weights)
            mixed += weights * (share / weights.sum())
        if self.trending is not None:
            mixed *= 1 - TREND_SHARE * trend
            mixed[self.trending] += TREND_SHARE * trend
        return mixed


def apportion(count: int, shares: Shares, rng: np.random.Generator) -> NDArray[np.int64]:
    """Split `count` so that each part is unbiased and within one of its share.

    Independent draws would add sampling error, and a fleet would stray from its data file.
    """
    ends = np.cumsum(shares)
    marks = np.floor(ends * (count / ends[-1]) + rng.random()).astype(np.int64)
    marks[ends == ends[-1]] = count
    parts: NDArray[np.int64] = np.diff(np.minimum(marks, count), prepend=0)
    return parts
