"""Numbers on a fixed grid. Floating-point noise is never sent: its low bits reveal the input."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hubbub.kinds.number import Number
from hubbub.randomizers.base import Codes
from hubbub.randomizers.integers import IntegerRandomizer, Integers

# Fine enough that rounding is lost in the noise, and coarse enough for two-byte reports.
# It divides by 1 to 10, 12, 100 and 360, so the whole numbers of most small ranges lie on it.
STEPS = 12_600
NOTHING = -1


class GridRandomizer(IntegerRandomizer):
    """A code is a level from 0 to `steps`, or NOTHING.

    The last output speaks for "nothing". Spreading idle devices over the other outputs instead
    would pass them off as devices with values all over the range.
    """

    def __init__(self, kind: Number, steps: int, value_outputs: int) -> None:
        super().__init__(value_outputs + 1)
        self.kind = kind
        self.steps = steps
        self.idle_output = value_outputs

    def levels(self, values: ArrayLike) -> NDArray[np.float64]:
        """The nearest level to each value, inside the range or not."""
        fractions = (np.asarray(values, np.float64) - self.kind.min) / self.kind.span
        return np.rint(fractions * self.steps)

    def encode(self, values: Sequence[float | None]) -> Codes:
        levels = self.levels(np.array(values, np.float64)).clip(0, self.steps)
        return np.array(np.nan_to_num(levels, nan=NOTHING), np.int64)

    @abstractmethod
    def chance_below(self, codes: Integers, outputs: Integers) -> NDArray[np.float64]:
        """P(output < `outputs` | code), broadcast, for `outputs` up to `idle_output`."""
