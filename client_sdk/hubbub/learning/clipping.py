"""Clipping of single examples, before they are averaged into a device's update."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hubbub.errors import HubbubError
from hubbub.kinds.vector import clipped


def clipped_mean(gradients: ArrayLike, clip: float) -> NDArray[np.float64]:
    """The mean along the first axis, once each example's gradient is at most `clip` long.

    Privacy does not rest on this, since every update is clipped as a whole. It keeps one odd
    example from drowning out the others. Without examples, or with one that is not finite, the
    result is NaN, which `record` drops.
    """
    if not 0 < clip < np.inf:
        raise HubbubError("clip must be a positive number")
    examples = np.atleast_1d(np.asarray(gradients, np.float64))
    if not examples.size or not np.isfinite(examples).all():
        return np.full(examples.shape[1:], np.nan)
    mean: NDArray[np.float64] = clipped(examples.reshape(len(examples), -1), clip).mean(axis=0)
    return mean.reshape(examples.shape[1:])
