"""How many devices hold each cell of a range, given a histogram of their noisy reports.

Undoing the noise exactly would amplify it without limit, so the logarithm of the density gets a
Gaussian-process prior, and the reports decide how smooth it is. The posterior is Laplace's
approximation. It is about the devices that reported, not a population they were drawn from, so
its spread is the randomizer's alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logsumexp, softmax

Floats = NDArray[np.float64]

# The prior, in units of log density. Lengths are fractions of the range, smoothest first.
_TREND_SPREAD = 5.0
_TREND_LENGTHS = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01, 0.001)
# Bumps too small for the reports to reveal. Allowing for them is what makes intervals cover.
_RIPPLE_SPREAD = 0.2
_RIPPLE_LENGTH = 0.1
_GRAIN_SPREAD = 0.2
# Zeros and clamped values pile up on the two ends, whatever their neighbours hold.
_END_SPREAD = 2.0
_IDLE_SPREAD = 5.0
_LEVEL_SPREAD = 20.0

_NEGLIGIBLE_LOG_EVIDENCE = 6.0
_MOST_STEPS = 100
_LONGEST_STEP = 3.0
_SHORTEST_STEP = 1e-4
_CONVERGED = 1e-3


@dataclass(frozen=True)
class Posterior:
    """Devices in each cell, the idle ones last, and how well this account fits the reports."""

    counts: Floats
    covariance: Floats
    log_evidence: float


def fit(observed: Floats, channel: Floats, positions: Floats) -> Posterior:
    """The posterior, averaged over degrees of smoothness.

    ``channel[cell, output]`` is a probability, with a last row for idle devices. ``positions``
    places the other cells on [0, 1], the first and last being the ends themselves.
    """
    typical = np.full(len(channel), np.log(observed.sum() / len(positions)))
    typical[-1] = np.log(observed.sum())
    log_density = typical
    fits: list[Posterior] = []
    for length in _TREND_LENGTHS:
        model = _Model(observed, channel, typical, _prior_covariance(positions, length))
        log_density = model.mode(log_density)
        fits.append(model.posterior(log_density))
        if fits[-1].log_evidence < max(f.log_evidence for f in fits) - _NEGLIGIBLE_LOG_EVIDENCE:
            break
    return _average(fits)


def _prior_covariance(positions: Floats, length: float) -> Floats:
    distance = np.abs(positions[:, None] - positions)
    # The cap keeps the exponential clear of subnormal numbers, which are slow.
    scaled = np.minimum(distance / length, 50)
    covariance = np.full((len(positions) + 1,) * 2, _LEVEL_SPREAD**2)
    covariance[:-1, :-1] += (
        _TREND_SPREAD**2 * (1 + scaled) * np.exp(-scaled)
        + _RIPPLE_SPREAD**2 * np.exp(-distance / _RIPPLE_LENGTH)
        + _GRAIN_SPREAD**2 * np.eye(len(positions))
    )
    covariance[[0, -2], [0, -2]] += _END_SPREAD**2
    covariance[-1, -1] += _IDLE_SPREAD**2
    return covariance


def _average(fits: Sequence[Posterior]) -> Posterior:
    evidence = np.array([each.log_evidence for each in fits])
    weights = softmax(evidence)
    means = np.array([each.counts for each in fits])
    counts = weights @ means
    disagreement = ((means - counts).T * weights) @ (means - counts)
    covariance = np.tensordot(weights, [each.covariance for each in fits], 1) + disagreement
    return Posterior(counts, covariance, float(logsumexp(evidence)))


class _Model:
    """Poisson counts of outputs, under one prior on the log of each cell's expected devices."""

    def __init__(self, observed: Floats, channel: Floats, typical: Floats, prior: Floats) -> None:
        self._observed = observed
        self._channel = channel
        self._typical = typical
        self._precision = np.linalg.inv(prior)
        self._prior_volume = np.linalg.slogdet(prior).logabsdet

    def mode(self, log_density: Floats) -> Floats:
        """The likeliest log density, by damped Fisher scoring from the one given."""
        height = self._log_posterior(log_density)
        for _ in range(_MOST_STEPS):
            origins, curvature = self._linearise(log_density)
            surplus = origins @ self._observed - np.exp(log_density)
            slope = surplus - self._precision @ (log_density - self._typical)
            step = cho_solve(cho_factor(curvature + np.diag(np.maximum(-surplus, 0))), slope)
            if slope @ step < _CONVERGED:
                break
            size = min(1.0, _LONGEST_STEP / np.abs(step).max())
            while (reached := self._log_posterior(log_density + size * step)) < height:
                size /= 2
                if size < _SHORTEST_STEP:
                    return log_density
            log_density, height = log_density + size * step, reached
        return log_density

    def posterior(self, log_density: Floats) -> Posterior:
        """Share the reports out among the cells that they may have come from.

        With the density known, the shared-out counts have covariance ``within``. That matrix is
        also their derivative by the log density, which carries its uncertainty over to them.
        """
        origins, curvature = self._linearise(log_density)
        counts = origins @ self._observed
        within = np.diag(counts) - (origins * self._observed) @ origins.T
        covariance = within + within @ cho_solve(cho_factor(curvature), within)
        volume = np.linalg.slogdet(curvature).logabsdet + self._prior_volume
        return Posterior(counts, covariance, float(self._log_posterior(log_density) - volume / 2))

    def _linearise(self, log_density: Floats) -> tuple[Floats, Floats]:
        """The chance that each output came from each cell, and the log posterior's curvature."""
        joint = np.exp(log_density)[:, None] * self._channel
        origins = joint / joint.sum(axis=0)
        return origins, origins @ joint.T + self._precision

    def _log_posterior(self, log_density: Floats) -> float:
        expected = np.exp(log_density) @ self._channel
        offset = log_density - self._typical
        fitness = self._observed @ np.log(expected) - expected.sum()
        return float(fitness - offset @ self._precision @ offset / 2)
