"""Sharpen counts with what other days or segments expect, unless a value has really changed.

Each value either follows its baseline, give or take some drift, or has broken from it and is
estimated from its own reports alone. The data decide how common each case is.
"""

from dataclasses import dataclass

import numpy as np

from hubbub_aggregator.frequencies.denoising import Noise, Posterior
from hubbub_aggregator.frequencies.mixture import Floats, fit_weights, normal_density

# Relative standard deviations of a value that follows its baseline.
DRIFTS = np.array([0.0, 0.1, 0.3])
# Common and rare values change in different ways, so they are fitted apart. In standard errors.
STRATA = np.array([0.3, 1.0, 3.0])
# However steady the past was, any value may break from it.
LEAST_CHANCE_OF_BREAK = 0.02
# Enough values to fit four weights.
FITTED_VALUES = 4000


@dataclass(frozen=True)
class Baseline:
    """The counts that other reports predict, and how far off they may be if nothing changed."""

    expected: Floats
    variance: Floats

    @classmethod
    def scaled(
        cls, counts: Floats, variance: Floats, scale: float, scale_variance: float
    ) -> "Baseline":
        """Carry estimates over to a population `scale` times the size."""
        expected = counts * scale
        # Both populations are samples, so even equal habits give unequal counts.
        sampling = expected * (1 + scale)
        return cls(expected, variance * scale**2 + sampling + counts**2 * scale_variance)


def borrow(unbiased: Floats, noise: Noise, baseline: Baseline, total: float = np.inf) -> Floats:
    """Posterior means of counts, given a baseline whose noise is independent of theirs."""
    alone = Posterior(unbiased, noise)
    expected = baseline.expected
    noise_variance = noise.variance(expected)
    prior_variance = baseline.variance + (DRIFTS[:, None] * expected) ** 2
    miss, miss_variance = unbiased - expected, prior_variance + noise_variance
    likelihood = np.vstack([normal_density(miss, miss_variance), alone.density()])
    following = np.maximum(expected + miss * prior_variance / miss_variance, 0)
    means = np.vstack([following, alone.mean(total)])

    stratum = np.searchsorted(STRATA, expected / np.sqrt(noise_variance))
    weights = np.empty((len(likelihood), len(STRATA) + 1))
    for level in range(len(STRATA) + 1):
        members = np.flatnonzero(stratum == level)
        sample = members[:: len(members) // FITTED_VALUES + 1]
        weights[:, level] = fit_weights(likelihood[:, sample].T, np.ones(len(sample)), 1.0)
    weights[-1] = np.maximum(weights[-1], LEAST_CHANCE_OF_BREAK)
    chances = likelihood * weights[:, stratum]
    blended: Floats = (chances * means).sum(axis=0) / chances.sum(axis=0)
    return blended
