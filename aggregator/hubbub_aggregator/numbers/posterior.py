"""How many devices hold each cell of a range, given a histogram of their noisy reports.

Undoing the noise exactly would amplify it without limit, so the logarithm of the density gets a
Gaussian-process prior, and the reports decide how smooth it is. The posterior is Laplace's
approximation. It is about the devices that reported, not a population they were drawn from, so
its spread is the randomizer's alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logsumexp, softmax

from hubbub_aggregator.decoders.grid import Floats
from hubbub_aggregator.numbers import prior
from hubbub_aggregator.numbers.cells import Cells

_OUTLINE_STEPS = 20
_MIDDLING_LENGTH = 0.25
_NEGLIGIBLE_LOG_EVIDENCE = 6.0
_MOST_STEPS = 100
_LONGEST_STEP = 3.0
_SHORTEST_STEP = 1e-4
_CONVERGED = 1e-2


@dataclass(frozen=True)
class Posterior:
    """Devices in each cell, the idle ones last, and how well this account fits the reports."""

    counts: Floats
    covariance: Floats
    log_evidence: float


def outline(observed: Floats, cells: Cells, active: float) -> Floats:
    """Devices in each cell and, last, the idle ones, by a few steps of EM from an even spread.

    It is blurred, but takes a millisecond, and is enough to know the variance of a sum.
    """
    reports = observed.sum()
    active = np.clip(active, 1e-3 * reports, (1 - 1e-3) * reports)
    counts = np.append(active * cells.widths / cells.widths.sum(), reports - active)
    for _ in range(_OUTLINE_STEPS):
        counts *= cells.channel @ (observed / (counts @ cells.channel))
    return counts


def fit(observed: Floats, cells: Cells) -> Posterior:
    """The posterior, averaged over degrees of smoothness. `observed` counts groups of outputs."""
    typical = prior.prior_mean(cells, observed.sum())
    middling = prior.bump_covariance(cells) + prior.trend_covariance(cells, _MIDDLING_LENGTH)
    log_density = _Model(observed, cells.channel, typical, middling).mode(typical)
    bumps = prior.bump_covariance(cells, np.exp(log_density[:-1]))
    fits: list[Posterior] = []
    for length in prior.TREND_LENGTHS:
        covariance = bumps + prior.trend_covariance(cells, length)
        model = _Model(observed, cells.channel, typical, covariance)
        log_density = model.mode(log_density)
        fits.append(model.posterior(log_density))
        if fits[-1].log_evidence < max(f.log_evidence for f in fits) - _NEGLIGIBLE_LOG_EVIDENCE:
            break
    return _average(fits)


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

    def __init__(self, observed: Floats, channel: Floats, typical: Floats, spread: Floats) -> None:
        self._observed = observed
        self._channel = channel
        self._typical = typical
        self._precision = np.linalg.inv(spread)
        self._prior_volume = np.linalg.slogdet(spread).logabsdet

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

        With the density known, the shared-out counts have covariance `within`. That matrix is
        also their derivative by the log density, which carries its uncertainty over to them.
        """
        origins, curvature = self._linearise(log_density)
        counts = origins @ self._observed
        within = np.diag(counts) - (origins * self._observed) @ origins.T
        covariance = within + within @ cho_solve(cho_factor(curvature), within)
        volume = np.linalg.slogdet(curvature).logabsdet + self._prior_volume
        evidence = self._log_posterior(log_density) - volume / 2
        return Posterior(counts, covariance, float(evidence))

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
