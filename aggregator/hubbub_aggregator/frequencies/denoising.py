"""Empirical Bayes: learn how true counts are spread from all the noisy ones, then shrink each.

The noisy counts are binned first, so the fit costs the same for ten values as for a million.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.frequencies.mixture import Floats, fit_weights, normal_density
from hubbub_aggregator.frequencies.ranking import narrow, stretches_of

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


class Posterior:
    """What each true count may be, under a prior fitted to all of `unbiased`.

    The counts come in their list's order, from which the prior learns too.
    """

    def __init__(self, unbiased: Floats, noise: Noise) -> None:
        self._unbiased = unbiased
        self._noise = noise
        typical, levels, level_of = _noise_levels(noise)
        stderr = float(np.sqrt(typical.floor))
        distance = 2 * unbiased / (np.sqrt(typical.variance(unbiased)) + stderr)
        self._clear = distance > CLEAR
        position = (distance.clip(LOWEST, CLEAR) - LOWEST) / BIN_WIDTH + level_of * len(BINS)
        self._place = position.astype(np.intp)
        self._past_bin = position - self._place

        self._grid = _count_at(TRUE_GRID, typical)
        misses = _count_at(BINS, typical)[:, None] - self._grid
        variances = Noise(levels[:, None, None], noise.slope).variance(self._grid)
        self._likelihood = np.concatenate(normal_density(misses, variances))
        # A row for each stretch of the list. `_place` comes to index [stretch, bin], flattened.
        self._priors = self._fit_priors(stretches_of(unbiased, stderr))
        self._density = self._priors @ self._likelihood.T

    def _fit_priors(self, stretch: NDArray[np.intp] | None) -> Floats:
        bins = len(self._likelihood)
        stretches, offsets = (1, 0) if stretch is None else (stretch[-1] + 1, stretch * bins)
        nearest = self._place + (self._past_bin > 0.5) + offsets
        seen = np.bincount(nearest, minlength=stretches * bins).reshape(stretches, bins)
        used = seen.any(axis=0)
        likelihood, counts = self._likelihood[used], seen[:, used].astype(np.float64)
        prior = _fit_prior(likelihood, counts.sum(axis=0))
        narrowed = None if stretch is None else narrow(prior, TRUE_GRID, likelihood, counts)
        if narrowed is None:
            return prior[np.newaxis]
        self._place += offsets
        return narrowed

    def mean(self, total: float = np.inf) -> Floats:
        """Posterior means, which have the least expected squared error.

        What they hold beyond `total` comes off the faint counts alone.
        """
        means = self._read(self._expect(self._grid), self._unbiased)
        excess = means.sum() - total
        if excess > 0:
            faintness = np.exp(-((TRUE_GRID / FAINT) ** 2))
            faint = self._read(self._expect(self._grid * faintness), 0.0)
            means -= faint * (excess / max(faint.sum(), excess))
        return np.maximum(means, 0)

    def median(self) -> Floats:
        """Posterior medians, which have the least expected absolute error."""
        medians = np.zeros_like(self._density)
        used = np.unique(np.append(self._place, self._place + 1))
        stretch, bins = np.divmod(used, len(self._likelihood))
        chances = self._priors[stretch] * self._likelihood[bins] / self._density.flat[used][:, None]
        reached = chances.cumsum(axis=1)
        rows, middle = np.arange(len(used)), (reached >= 0.5).argmax(axis=1)
        index = middle + 0.5 - (reached[rows, middle] - 0.5) / chances[rows, middle]
        between = np.interp(index, np.arange(len(self._grid)), self._grid)
        medians.flat[used] = np.where(middle == 0, 0, between)
        return self._read(medians, self._unbiased)

    def variance(self) -> Floats:
        by_bin = self._expect(self._grid**2) - self._expect(self._grid) ** 2
        return self._read(np.maximum(by_bin, 0), self._noise.variance(self._unbiased))

    def density(self) -> Floats:
        """How likely each unbiased count was before it was seen."""
        # Clear counts are taken as spread evenly over three units of their logarithm.
        when_clear = self._clear.mean() / (3 * np.maximum(self._unbiased, 1e-9))
        return self._read(self._density, when_clear)

    def _expect(self, on_grid: Floats) -> Floats:
        return (self._priors * on_grid) @ self._likelihood.T / self._density

    def _read(self, by_bin: Floats, when_clear: float | Floats) -> Floats:
        flat = by_bin.ravel()
        between = flat[self._place] + self._past_bin * np.diff(flat)[self._place]
        return np.where(self._clear, when_clear, between)


def _noise_levels(noise: Noise) -> tuple[Noise, Floats, NDArray[np.intp]]:
    """The typical noise, a few floors that stand for all of them, and each value's among those."""
    floors = np.maximum(np.atleast_1d(noise.floor), 1e-9)
    typical = float(np.median(floors))
    # Levels are √2 apart. The grid is too coarse for noise far below the typical.
    steps = (np.rint(2 * np.log2(floors / typical)).clip(-4, 16) + 4).astype(np.intp)
    is_used = np.bincount(steps) > 0
    levels = typical * 2 ** ((np.flatnonzero(is_used) - 4) / 2)
    # A slope that is negative, or steep against the floor, is left to the likelihood.
    scale = Noise(typical, min(max(noise.slope, 0.0), 4 * typical**0.5))
    return scale, levels, (is_used.cumsum() - 1)[steps]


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
        fit = float(seen @ np.log(likelihood @ prior))
        if fit < best_fit + DETAIL_COST:
            break
        best, best_fit = prior, fit
    return best
