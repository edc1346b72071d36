"""A list of numbers of bounded length, such as a model's update."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.kinds.base import Kind
from hubbub.schema import Real, Whole

# Error grows with size: at this one, a useful mean takes tens of millions of reports.
MAX_SIZE = 1 << 16


class Vector(Kind):
    """Any array of `size` finite numbers, whatever its shape. One longer than `clip` is shrunk."""

    name = "vector"

    size: Annotated[Whole, Field(ge=1, le=MAX_SIZE)]
    clip: Annotated[Real, Field(ge=1e-12, le=1e12)] = 1

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("privunit", "gaussian")

    def auto(self, epsilon: float) -> str:
        return "privunit"

    def canonical(self, raw: object) -> NDArray[np.float64] | None:
        try:
            array = np.asarray(raw)
        except (TypeError, ValueError, RuntimeError):
            # Ragged lists, and tensors that refuse to leave their device or graph.
            return None
        # Touching np.ma imports it, which `record` must not wait for.
        masked = hasattr(raw, "mask") and np.ma.is_masked(raw)
        if array.size != self.size or array.dtype.kind not in "biuf" or masked:
            return None
        vector = array.astype(np.float64).ravel()
        # The usual case, several times quicker: a finite square shows that every entry is finite.
        if math.isfinite(square := np.vdot(vector, vector)):
            return vector if square <= self.clip**2 else vector * (self.clip / math.sqrt(square))
        return clipped(vector, self.clip) if np.isfinite(vector).all() else None

    def stack(self, values: Sequence[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """A row for each value, in units of `clip`, and which rows are "nothing" and so zero.

        `values` may already be a matrix, in which a row that is not finite is "nothing".
        """
        if not isinstance(values, np.ndarray):
            nothing = np.full(self.size, np.nan)
            values = [nothing if value is None else value for value in values]
        rows = np.reshape(values, (len(values), self.size))
        idle = np.asarray(~np.isfinite(rows).all(axis=1))
        rows = clipped(np.where(idle[:, None], 0, rows) if idle.any() else rows, self.clip)
        rows /= self.clip
        return rows, idle


def clipped(vectors: NDArray[Any], clip: float) -> NDArray[np.float64]:
    """A copy in which no vector along the last axis is longer than `clip`."""
    # Dividing by the largest entry first keeps the squares of huge numbers finite.
    largest = np.abs(vectors, dtype=np.float64).max(axis=-1, keepdims=True, initial=clip)
    scaled: NDArray[np.float64] = vectors / largest
    scaled *= clip / np.maximum(np.sqrt(np.vecdot(scaled, scaled))[..., None], clip / largest)
    return scaled
