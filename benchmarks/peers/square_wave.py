"""Square Wave with smoothed EM, written from Li et al. (2020), since no peer library has it.

It follows the paper's settings: continuous reports, 1,024 buckets on both sides, smoothing by
(1, 2, 1)/4 after each step, and a stop once the log-likelihood gains less than 0.001.
"""

import numpy as np

BUCKETS = 1024


def randomize(values, epsilon, rng):
    """`values` lie in [0, 1]."""
    reach, high, _ = _shape(epsilon)
    near = values + rng.uniform(-reach, reach, len(values))
    far = rng.random(len(values))
    far += np.where(far < values, -reach, reach)
    return np.where(rng.random(len(values)) < 2 * reach * high, near, far)


def decode(reports, epsilon):
    """The share of each bucket."""
    reach, high, low = _shape(epsilon)
    observed, edges = np.histogram(reports, BUCKETS, (-reach, 1 + reach))
    centres = (np.arange(BUCKETS)[:, None] + 0.5) / BUCKETS
    inside = np.diff(np.clip(edges, centres - reach, centres + reach))
    channel = low * np.diff(edges) + (high - low) * inside
    shares, likelihood = np.full(BUCKETS, 1 / BUCKETS), -np.inf
    for _ in range(10_000):
        expected = shares @ channel
        earlier, likelihood = likelihood, observed @ np.log(expected)
        if abs(likelihood - earlier) < 1e-3:
            break
        shares = shares * (channel @ (observed / expected))
        shares = _smoothed(shares) / _smoothed(np.ones(BUCKETS))
        shares /= shares.sum()
    return shares


def _smoothed(values):
    return np.convolve(values, [1, 2, 1], "same")


def _shape(epsilon):
    """Half the window, and the densities inside and outside it."""
    ratio = np.exp(epsilon)
    reach = (epsilon * ratio - ratio + 1) / (2 * ratio * (ratio - 1 - epsilon))
    low = 1 / (2 * reach * ratio + 1)
    return reach, ratio * low, low
