"""A trusted server's count, for comparison: the discrete Laplace mechanism."""

import math

import numpy as np
from numpy.typing import NDArray


def noisy_counts(count: int, epsilon: float, size: int, seed: int) -> NDArray[np.int64]:
    """`size` independent answers. The difference of two geometric draws is discrete Laplace."""
    # Drawn in pairs, so that asking once more leaves the earlier answers as they were.
    up, down = np.random.default_rng(seed).geometric(-math.expm1(-epsilon), (size, 2)).T
    answers: NDArray[np.int64] = count + up - down
    return answers


def count_stderr(epsilon: float) -> float:
    return math.sqrt(2 * math.exp(-epsilon)) / -math.expm1(-epsilon)
