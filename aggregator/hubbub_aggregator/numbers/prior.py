"""What is believed of a distribution before its reports are read.

The logarithm of the density is a Gaussian process. Spreads are in those units, and lengths are
fractions of the range.
"""

import numpy as np

from hubbub_aggregator.decoders.grid import Floats
from hubbub_aggregator.numbers.cells import CELLS, Cells

# The reports choose among these. The smoothest comes first.
TREND_LENGTHS = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01, 0.001)
_TREND_SPREAD = 5.0
# Bumps too small for the reports to reveal. Allowing for them is what makes intervals cover.
_RIPPLE_SPREAD = 0.2
_RIPPLE_LENGTH = 0.1
_GRAIN_SPREAD = 0.2
# Where devices are few, bumps grow by up to this factor.
_MOST_THIN = 5.0
# Zeros and clamped values pile up on the two ends, whatever their neighbours hold.
_END_SPREAD = 2.0
# Among the pieces of a pile, one may hold nearly everything.
_PILE_SPREAD = 6.0
_IDLE_SPREAD = 5.0
_LEVEL_SPREAD = 20.0


def prior_mean(cells: Cells, reports: float) -> Floats:
    """An even spread, with one more entry for idle devices."""
    widths = cells.widths / cells.widths.sum()
    widths[[0, -1]] = widths.max()
    log_counts: Floats = np.log(reports * np.append(widths, 1))
    return log_counts


def bump_covariance(cells: Cells, rough_counts: Floats | None = None) -> Floats:
    """All but the trend. Where a rough fit finds few devices, bumps are larger for their size."""
    distance = np.abs(cells.positions[:, None] - cells.positions)
    bumps = _RIPPLE_SPREAD**2 * np.exp(-distance / _RIPPLE_LENGTH)
    bumps += _GRAIN_SPREAD**2 * np.eye(len(distance))
    if rough_counts is not None and len(rough_counts) > 2:
        density = (rough_counts / cells.widths)[1:-1]
        typical = np.exp(np.average(np.log(density), weights=rough_counts[1:-1]))
        thin = np.pad(np.sqrt(typical / density), 1, constant_values=1).clip(None, _MOST_THIN)
        bumps *= np.outer(thin, thin)
    bumps += _PILE_SPREAD**2 * np.outer(cells.split, cells.split) * np.exp(-distance * CELLS)
    bumps[[0, -1], [0, -1]] += _END_SPREAD**2
    covariance = np.pad(bumps, (0, 1)) + _LEVEL_SPREAD**2
    covariance[-1, -1] += _IDLE_SPREAD**2
    return covariance


def trend_covariance(cells: Cells, length: float) -> Floats:
    """Matérn's, of order 3/2."""
    # The cap keeps the exponential clear of subnormal numbers, which are slow.
    scaled = np.minimum(np.abs(cells.positions[:, None] - cells.positions) / length, 50)
    return np.pad(_TREND_SPREAD**2 * (1 + scaled) * np.exp(-scaled), (0, 1))
