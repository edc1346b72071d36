"""A game against the real sampler: a fair coin picks one of two inputs, and we guess which.

Two guessers play. One believes the stated law. The other learns from the reports' raw bytes, and
so finds what a law leaves out, such as an order that gives the value away.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit

from hubbub.randomizers import Reports

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Two guessers and two directions make four sets of reports. Each has two confidence limits and
# one comparison with the law; four more comparisons need no threshold.
_TESTS_PER_GAME = 4 * 3 + 4
# The bytes to learn from, at each end of a report.
_END_BYTES = 128
# Thresholds to try, as quantiles. They crowd towards the top, where the ratio is largest.
_QUANTILES = 1 - np.geomspace(0.99, 1e-4, 48)


@dataclass(frozen=True)
class Outcome:
    # Epsilon is at least this.
    lower_bound: float
    follows_law: bool


def play(
    reports: Reports, is_first: Mask, laws: Floats, delta: float, false_alarm: float
) -> Outcome:
    """``laws`` has a row for each input: the stated log-probability of every report.

    A quarter of the reports teach, a quarter choose a threshold, and the other half judge it.
    """
    losses = laws[0] - laws[1]
    risk = false_alarm / _TESTS_PER_GAME
    quarter = len(reports) // 4
    teach, choose, judge = slice(quarter), slice(quarter, 2 * quarter), slice(2 * quarter, None)
    learned = _learned_losses(reports, is_first, teach)
    # Rounded, so that floating-point error does not split reports of equal loss.
    stated = losses.round(9)
    chances = expit(losses)
    follows_law = all(
        _is_calibrated(is_first[part], chances[part], risk)
        for part in (stated > 0, stated < 0, (learned > 0) & (np.arange(len(reports)) >= quarter))
    )
    # Noise that is stuck tells no inputs apart, but repeats a report too often.
    repeats = (reports[1:] == reports[0]).all(axis=1)
    follows_law &= _is_calibrated(repeats, np.exp(np.where(is_first[1:], *laws[:, 0])), risk)
    lower_bound = 0.0
    for scores, wanted in (
        (stated, is_first),
        (-stated, ~is_first),
        (learned, is_first),
        (-learned, ~is_first),
    ):
        thresholds = np.quantile(scores[choose], _QUANTILES, method="lower")
        best = thresholds[_bounds(scores[choose], wanted[choose], thresholds, delta, risk).argmax()]
        bound = _bounds(scores[judge], wanted[judge], np.array([best]), delta, risk)[0]
        lower_bound = max(lower_bound, float(bound))
        guessed = scores[judge] >= best
        follows_law &= _is_calibrated(is_first[judge][guessed], chances[judge][guessed], risk)
    return Outcome(lower_bound, follows_law)


def _learned_losses(reports: Reports, is_first: Mask, teach: slice) -> Floats:
    """Naive Bayes: each byte's log-likelihood ratio in the teaching part, added up."""
    places = np.arange(reports.shape[1])
    scores = np.zeros(len(reports))
    for place in np.union1d(places[:_END_BYTES], places[-_END_BYTES:]):
        column = np.ascontiguousarray(reports[:, place])
        counts = np.bincount(column[teach] + 256 * is_first[teach], minlength=512) + 1
        scores += np.log(counts[256:] / counts[:256]).take(column)
    return scores


def _bounds(scores: Floats, wanted: Mask, thresholds: Floats, delta: float, risk: float) -> Floats:
    """ln[(P(S) − delta) / Q(S)] for each S = {score ≥ threshold}, by Clopper–Pearson limits."""

    def hits_and_misses(sample: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        misses = np.searchsorted(np.sort(sample), thresholds)
        return len(sample) - misses, misses

    def least_chance(hits: NDArray[Any], misses: NDArray[Any]) -> Floats:
        return np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, risk), 0.0)

    at_least = least_chance(*hits_and_misses(scores[wanted])) - delta
    at_most = 1 - least_chance(*reversed(hits_and_misses(scores[~wanted])))
    bounds: Floats = np.log(np.maximum(at_least / at_most, 1e-300))
    return bounds


def _is_calibrated(heads: Mask, chances: Floats, risk: float) -> bool:
    """Whether independent coins fell as their chances say, by Bernstein's bound.

    Given the reports, which input lay behind each is such a coin, if the law is true.
    """
    excess = abs(float(heads.sum() - chances.sum()))
    variance = float(chances @ (1 - chances))
    return bool(excess**2 <= 2 * (variance + excess / 3) * np.log(2 / risk))
