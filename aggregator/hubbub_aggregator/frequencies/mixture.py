"""Maximum-likelihood weights of a mixture whose components are fixed."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_STEPS = 60
# Stop once a step gains less than this in log-likelihood.
TOLERANCE = 1e-4


def fit_weights(likelihood: Floats, multiplicity: Floats, pseudo_count: float) -> Floats:
    """Weights for `likelihood[observation, component]`, each observation seen `multiplicity` times.

    A positive `pseudo_count` keeps every component possible. Newton's method takes about twenty
    steps here, where EM needs thousands to tell overlapping components apart.
    """
    likelihood = likelihood / (likelihood.max(axis=1, keepdims=True) + 1e-300) + 1e-12
    components = likelihood.shape[1]
    total = multiplicity.sum() + pseudo_count * components
    weights = np.full(components, 1 / components)
    for _ in range(MAX_STEPS):
        responsibility = likelihood * weights / (likelihood @ weights)[:, None]
        # Steps are relative to each weight. The multiplier `total` holds their sum at one.
        gradient = multiplicity @ responsibility + pseudo_count - total * weights
        curvature = (responsibility.T * multiplicity) @ responsibility
        # A weight under pressure to fall gets that much more curvature, so it stays positive.
        barrier = pseudo_count - np.minimum(gradient, 0)
        step = np.linalg.solve(curvature + np.diag(barrier), gradient)
        weights *= 1 + step * min(1.0, 0.9 / max(-step.min(), 1e-9))
        if gradient @ step < TOLERANCE:
            break
    normalised: Floats = weights / weights.sum()
    return normalised


def normal_density(miss: Floats, variance: Floats) -> Floats:
    # The cap keeps far tails above zero, and clear of slow subnormal numbers.
    exponent = np.minimum(0.5 * miss**2 / variance, 300)
    density: Floats = np.exp(-exponent) / np.sqrt(2 * np.pi * variance)
    return density
