"""How much evidence a string that nobody holds can collect by luck.

Such a string's bucket at each level is a random one, so its evidence is a sum of random draws from
the table itself. Judging it against that law, rather than a bell curve, allows for small samples,
for collisions with common strings and for whatever else is in the counters.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

_BINS = 512
_TILTS = np.linspace(0, 3.5, 176) ** 2


class Tail:
    """The law of a sum of one random cell from every level of every table.

    Levels are pooled, which can only thicken the tail (Jensen's inequality).
    """

    def __init__(self, tables: Sequence[NDArray[np.float32]]) -> None:
        self._log_moments, self._means, self._variances = np.zeros((3, len(_TILTS)))
        for table in tables:
            cells = table[:, 1:].ravel()
            low, high = float(cells.min()), float(cells.max())
            step = (high - low) / _BINS or 1.0
            bins = ((cells - low) / step + 0.5).astype(np.intp)
            shares = np.bincount(bins) / len(cells)
            below_top = step * (np.arange(len(shares)) + 1 - len(shares))
            tilted = shares * np.exp(np.outer(_TILTS, below_top))
            moments = tilted.sum(axis=1)
            means = tilted @ below_top / moments
            self._log_moments += len(table) * (np.log(moments) + _TILTS * high)
            self._means += len(table) * (means + high)
            self._variances += len(table) * np.maximum(
                tilted @ below_top**2 / moments - means**2, 0
            )

    def log_moment(self, tilts: NDArray[np.floating]) -> NDArray[np.float64]:
        """log E[exp(tilt × sum)]."""
        return np.interp(tilts, _TILTS, self._log_moments)

    def log_chance(
        self, sums: NDArray[np.floating], shares: NDArray[np.floating] | float = 1.0
    ) -> NDArray[np.float64]:
        """The log chance of at least `sums` from a share of the levels.

        It is Chernoff's bound with its saddlepoint correction.
        """
        scaled = sums / shares
        exponents = np.interp(scaled, self._means, self._log_moments - _TILTS * self._means)
        spreads = np.interp(scaled, self._means, _TILTS * np.sqrt(self._variances / 2))
        corrections = np.log(erfcx(spreads * np.sqrt(shares)) / 2)
        return np.where(scaled > self._means[0], shares * exponents + corrections, 0.0)
