"""Empirical Bayes: learn how true counts are spread from all the noisy ones, then shrink each.

The noisy counts are binned first, so the fit costs the same for ten values as for a million.
"""

from dataclasses import dataclass

import numpy as np

from hubbub_aggregator.frequencies.mixture import Floats, fit_weights, normal_density

# These are measured in standard errors from zero.
BIN_WIDTH = 0.05
LOWEST = -8.0
# Beyond this a count is so clear of the noise that no prior would move it.
CLEAR = 24.0
# Counts below about this size are known mostly from the prior.
FAINT = 2.0
BINS = np.arange(LOWEST, CLEAR + 1.5 * BIN_WIDTH, BIN_WIDTH)
TRUE_GRID = np.concatenate([[0.0], np.geomspace(0.004, 1.0, 40)[:-1], np.arange(1.0, 30.0, 0.2)])

PSEUDO_COUNT = 0.2
# A detailed prior chases noise, so it must beat a smoother one by this much log-likelihood.
DETAIL_COST = 6.0


@dataclass(frozen=True)
class Noise:
    """The variance of an unbiased count whose true value is c: `floor + slope * c`.

    `floor` is one number, or one for each value.
    """

    floor: float | Floats
    slope: float = 0.0

    def variance(self, count: Floats) -> Floats:
        return np.maximum(self.floor + self.slope * np.maximum(count, 0), 1e-9)


def denoise(unbiased: Floats, noise: Noise, total: float = np.inf) -> Floats:
    """The counts with the least expected squared error, when they sum to at most `total`."""
    return Posterior(unbiased, noise).mean(total)


class Posterior:
    """What each true count may be, under a prior fitted to all of `unbiased`."""

    def __init__(self, unbiased: Floats, noise: Noise) -> None:
        self._unbiased = unbiased
        self._noise = noise
        typical, levels, level_of = _noise_levels(noise)
        distance = 2 * unbiased / (np.sqrt(typical.variance(unbiased)) + np.sqrt(typical.floor))
        self._clear = distance > CLEAR
        position = (distance.clip(LOWEST, CLEAR) - LOWEST) / BIN_WIDTH + level_of * len(BINS)
        self._bin = position.astype(np.intp)
        self._past_bin = position - self._bin

        self._grid = _count_at(TRUE_GRID, typical)
        misses = _count_at(BINS, typical)[:, None] - self._grid
        likelihood = np.concatenate(
            [
                normal_density(misses, Noise(floor, noise.slope).variance(self._grid))
                for floor in levels
            ]
        )
        seen = np.bincount(self._bin + (self._past_bin > 0.5), minlength=len(likelihood))
        joint = likelihood * _fit_prior(likelihood[seen > 0], seen[seen > 0].astype(np.float64))
        self._density = joint.sum(axis=1)
        self._chances = joint / self._density[:, None]

    def mean(self, total: float = np.inf) -> Floats:
        """Posterior means. What they hold beyond `total` comes off the faint counts alone."""
        means = self._read(self._chances @ self._grid, self._unbiased)
        excess = means.sum() - total
        if excess > 0:
            faintness = np.exp(-((TRUE_GRID / FAINT) ** 2))
            faint = self._read(self._chances @ (self._grid * faintness), 0.0)
            means -= faint * (excess / max(faint.sum(), excess))
        return np.maximum(means, 0)

    def median(self) -> Floats:
        """Posterior medians, which have the least expected absolute error."""
        reached = self._chances.cumsum(axis=1)
        middle = (reached >= 0.5).argmax(axis=1)
        bins = np.arange(len(middle))
        overshoot = (reached[bins, middle] - 0.5) / self._chances[bins, middle]
        index = middle + 0.5 - overshoot
        by_bin = np.interp(index, np.arange(len(self._grid)), self._grid)
        return self._read(np.where(middle == 0, 0, by_bin), self._unbiased)

    def variance(self) -> Floats:
        by_bin = self._chances @ self._grid**2 - (self._chances @ self._grid) ** 2
        return self._read(np.maximum(by_bin, 0), self._noise.variance(self._unbiased))

    def density(self) -> Floats:
        """How likely each unbiased count was before it was seen."""
        # Clear counts are taken as spread evenly over three units of their logarithm.
        when_clear = self._clear.mean() / (3 * np.maximum(self._unbiased, 1e-9))
        return self._read(self._density, when_clear)

    def _read(self, by_bin: Floats, when_clear: float | Floats) -> Floats:
        between = by_bin[self._bin] + self._past_bin * np.diff(by_bin)[self._bin]
        return np.where(self._clear, when_clear, between)


def _noise_levels(noise: Noise) -> tuple[Noise, Floats, Floats]:
    """The typical noise, a few floors that stand for all of them, and each value's among those."""
    floors = np.maximum(np.atleast_1d(noise.floor), 1e-9)
    typical = float(np.median(floors))
    # Levels are √2 apart. The grid is too coarse for noise far below the typical.
    steps = np.rint(2 * np.log2(floors / typical)).clip(-4, 16)
    used, level_of = np.unique(steps, return_inverse=True)
    # A slope that is negative, or steep against the floor, is left to the likelihood.
    scale = Noise(typical, min(max(noise.slope, 0.0), 4 * typical**0.5))
    return scale, typical * 2 ** (used / 2), level_of.astype(np.float64)


def _count_at(distance: Floats, noise: Noise) -> Floats:
    """The count that lies `distance` standard errors from zero, as they widen along the way."""
    count: Floats = distance * np.sqrt(noise.floor) + noise.slope * distance.clip(0) ** 2 / 4
    return count


def _bumps(count: int, width: float) -> Floats:
    """A prior's components over TRUE_GRID: exactly zero, then overlapping log-normal bumps."""
    logs = np.log(TRUE_GRID[1:])
    centres = np.log(np.geomspace(0.02, 30.0, count))
    shape = normal_density(logs[:, None] - centres, np.array(width**2))
    shape *= np.gradient(logs)[:, None]
    bumps = np.zeros((len(TRUE_GRID), count + 1))
    bumps[0, 0] = 1
    bumps[1:, 1:] = shape / shape.sum(axis=0)
    return bumps


PRIORS = (_bumps(12, 1.0), _bumps(28, 0.25), _bumps(64, 0.08))


def _fit_prior(likelihood: Floats, seen: Floats) -> Floats:
    """The smoothest prior that the next more detailed one does not clearly beat."""
    best, best_fit = np.empty(0), -np.inf
    for bumps in PRIORS:
        prior = bumps @ fit_weights(likelihood @ bumps, seen, PSEUDO_COUNT)
        fit = seen @ np.log(likelihood @ prior)
        if fit < best_fit + DETAIL_COST:
            break
        best, best_fit = prior, fit
    return best
