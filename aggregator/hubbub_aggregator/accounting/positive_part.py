"""An upper bound on the expected positive part of a long sum, which every shuffling bound needs.

The sum's law is built by repeated squaring with the FFT. Three things keep that both cheap and
an upper bound:

- A value between two grid points is split between them with its mean kept. The positive part is
  convex, so this can only raise its expectation.
- The law is tilted by e^(tilt·value), which moves the far tail that matters to the middle, well
  above the FFT's rounding noise, however small delta is.
- Mass trimmed from the ends is remembered, and charged as if it lay at the worst place.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, optimize

Floats = NDArray[np.float64]

GRID_POINTS = 4096
# A hundred times the FFT's rounding noise, as a share of the largest weight.
_NEGLIGIBLE = 1e-14
# Far below any delta in use: there the plain Chernoff bound will do.
_LOG_NOTHING = -150


@dataclass(frozen=True)
class _TiltedLaw:
    """Weights at the values (first + i)·step, and the weight trimmed away so far."""

    first: int
    step: float
    weights: Floats
    trimmed: float

    @property
    def values(self) -> Floats:
        return (self.first + np.arange(len(self.weights), dtype=np.float64)) * self.step


def log_expected_positive_part(
    values: Floats, chances: Floats, terms: int, grid_points: int = GRID_POINTS
) -> float:
    """Bound ln E[max(0, G₁ + … + G_terms)] for independent terms whose mean is at most zero."""
    values, chances = values[chances > 0], chances[chances > 0]
    scale = float(values.max())
    if scale <= 0:
        return -math.inf
    values = values / scale
    tilt = _saddle_point(values, chances, terms)
    log_moment, weights = _tilted(values, chances, tilt)
    worst_place = 1 / (math.e * tilt)
    chernoff = math.log(scale * worst_place) + terms * log_moment
    if chernoff < _LOG_NOTHING:
        return chernoff
    kept = weights > _NEGLIGIBLE / terms
    values, weights, trimmed = values[kept], weights[kept], float(weights[~kept].sum())

    step = float(values.max() - min(values.min(), 0)) / grid_points
    total = _on_grid(values, weights, trimmed, step, tilt)
    for bit in f"{terms:b}"[1:]:
        total = _sum(total, total)
        if bit == "1":
            total = _sum(total, _on_grid(values, weights, trimmed, total.step, tilt))
        while len(total.weights) > 2 * grid_points:
            total = _on_grid(total.values, total.weights, total.trimmed, 2 * total.step, tilt)

    positive = np.maximum(total.values, 0)
    expectation = float(np.sum(total.weights * positive * np.exp(-tilt * positive)))
    rounding = 1e-9 + _NEGLIGIBLE * terms
    bound = expectation + (total.trimmed + rounding) * worst_place
    return chernoff + math.log(min(bound / worst_place, 1 + rounding))


def _tilted(values: Floats, chances: Floats, tilt: float) -> tuple[float, Floats]:
    """Return ln E[e^(tilt·G)] and the tilted chances, for values of at most 1."""
    weights = chances * np.exp(tilt * (values - 1))
    moment = float(weights.sum())
    return tilt + math.log(moment), weights / moment


def _saddle_point(values: Floats, chances: Floats, terms: int) -> float:
    """The tilt that centres the sum on the values that give most of the expectation."""

    def overshoot(log_tilt: float) -> float:
        tilt = math.exp(log_tilt)
        return terms * float(_tilted(values, chances, tilt)[1] @ values) - 2 / tilt

    return math.exp(optimize.brentq(overshoot, -200, 20, xtol=1e-6))


def _on_grid(
    values: Floats, weights: Floats, trimmed: float, step: float, tilt: float
) -> _TiltedLaw:
    below = np.floor(values / step)
    past = values / step - below
    first = int(below.min())
    index = (below - first).astype(np.intp)
    down = weights * np.exp(-tilt * step * past)
    placed = np.bincount(
        np.concatenate([index, index + 1]),
        np.concatenate([down * (1 - past), down * past * math.exp(tilt * step)]),
    )
    return _TiltedLaw(first, step, placed.astype(np.float64), trimmed)


def _sum(left: _TiltedLaw, right: _TiltedLaw) -> _TiltedLaw:
    size = len(left.weights) + len(right.weights) - 1
    padded = fft.next_fast_len(size, real=True)
    spectrum = fft.rfft(left.weights, padded)
    spectrum *= spectrum if right is left else fft.rfft(right.weights, padded)
    weights = np.maximum(fft.irfft(spectrum, padded)[:size], 0)
    start, last = np.flatnonzero(weights > _NEGLIGIBLE * weights.max())[[0, -1]]
    trimmed = (
        left.trimmed * (right.weights.sum() + right.trimmed)
        + right.trimmed * left.weights.sum()
        + weights[:start].sum()
        + weights[last + 1 :].sum()
    )
    first = left.first + right.first + int(start)
    return _TiltedLaw(first, left.step, weights[start : last + 1], float(trimmed))
