"""How surprising a count would be for a value that nobody holds, as a normal z.

Among 100,000 values the cut lies five standard errors out. There a slight skew multiplies the
false discoveries, so these use the saddlepoint of the real distribution, not its variance alone.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

HISTOGRAM_BINS = 400
# The z, were the sum normal, at which the saddlepoint is worked out. Others are interpolated.
TILTS = np.linspace(0.0, 8.0, 65)


def binomial_z(successes: Floats, trials: int, chance: float) -> Floats:
    expected = trials * chance
    # Half a step towards the mean stands for the whole steps that the counts really take.
    excess = np.sign(successes - expected) * np.maximum(np.abs(successes - expected) - 0.5, 0)
    deviance = _relative_entropy(expected, excess) + _relative_entropy(trials - expected, -excess)
    z: Floats = np.sign(excess) * np.sqrt(2 * np.maximum(deviance, 0))
    return z


def _relative_entropy(expected: float, excess: Floats) -> Floats:
    entropy: Floats = (expected + excess) * np.log1p(excess / max(expected, 1e-12))
    return entropy


def sum_z(normal_z: Floats, sample: Floats, terms: int) -> Floats:
    """Correct `normal_z` for a sum of `terms` draws that are shaped like `sample`."""
    if not len(sample) or not sample.std():
        return normal_z
    seen, edges = np.histogram((sample - sample.mean()) / sample.std(), HISTOGRAM_BINS)
    points = (edges[1:] + edges[:-1]) / 2
    chances = seen / seen.sum()
    points -= chances @ points
    tilts = TILTS / np.sqrt(terms)
    tilted = chances * np.exp(tilts[:, None] * (points - points[-1]))
    mass = np.maximum(tilted.sum(axis=1), 1e-300)
    mean = tilted @ points / mass
    rate = tilts * (mean - points[-1]) - np.log(mass)
    reached, z = mean * np.sqrt(terms), np.sqrt(2 * terms * np.maximum(rate, 0))
    # Past the last tilt the correction is held where it stands.
    shrink = np.interp(normal_z, reached[1:], z[1:] / np.maximum(reached[1:], 1e-9))
    return normal_z * np.where(normal_z > 0, np.minimum(shrink, 1), 1)
