"""How much evidence a string that nobody holds can collect by luck.

Such a string's bucket at each level is a random one, so its evidence is a sum of random draws from
the table itself. Judging it against that law, rather than a bell curve, allows for small samples,
for collisions with common strings and for whatever else is in the counters.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.decoders.levels import Fit

Numbers = NDArray[np.floating[Any]]

_BINS = 512
_TILTS = np.linspace(0, 3.5, 176) ** 2


class Luck:
    """The law of a weighted sum of one random bucket from every level of every fit.

    Levels are pooled, which can only thicken the tail (Jensen's inequality).
    """

    def __init__(self, fits: Sequence[Fit], weights: Sequence[float]) -> None:
        self._log_moments, self._means, variances = np.zeros((3, len(_TILTS)))
        for fit, weight in zip(fits, weights, strict=True):
            bins = ((fit.evidence.ravel() + fit.cap) * (_BINS / 2 / fit.cap) + 0.5).astype(np.intp)
            seen = np.bincount(bins, minlength=_BINS + 1)
            # No table shows that a full bucket is impossible.
            seen[-1] += 1
            top = weight * fit.cap
            below_top = np.linspace(-2 * top, 0, _BINS + 1)
            tilted = seen / seen.sum() * np.exp(np.outer(_TILTS, below_top))
            moments = tilted.sum(axis=1)
            means = tilted @ below_top / moments
            levels = len(fit.evidence)
            self._log_moments += levels * (np.log(moments) + _TILTS * top)
            self._means += levels * (means + top)
            variances += levels * np.maximum(tilted @ below_top**2 / moments - means**2, 0)
        self._surprises = np.maximum.accumulate(_TILTS * self._means - self._log_moments)
        self._spreads = _TILTS * np.sqrt(variances / 2)

    def log_chance(self, sums: Numbers, shares: Numbers | float = 1.0) -> Floats:
        """The log chance of at least `sums` from a share of the levels.

        It is Chernoff's bound with its saddlepoint correction.
        """
        scaled = sums / shares
        surprises = np.interp(scaled, self._means, self._surprises)
        spreads = np.interp(scaled, self._means, self._spreads)
        log_chances: Floats = np.log(erfcx(spreads * np.sqrt(shares)) / 2) - shares * surprises
        return log_chances

    def least_sum(self, log_chances: Numbers) -> Floats:
        """The inverse of `log_chance`."""
        return np.interp(-log_chances, -self.log_chance(self._means), self._means)

    def likelihood_ratio(self, surprises: Numbers) -> tuple[Floats, Floats]:
        """Slope and offset of the log-likelihood ratio, as a function of the sum.

        It is that of strings whose typical evidence is as unlikely as exp(-surprises).
        """
        tilts = np.interp(np.minimum(surprises, self._surprises[-1] / 2), self._surprises, _TILTS)
        return tilts, np.interp(tilts, _TILTS, self._log_moments)
