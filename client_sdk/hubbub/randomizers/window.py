"""Mechanisms that favour a window of outputs around the value."""

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds.number import Number
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.grid import NOTHING, STEPS, GridRandomizer
from hubbub.randomizers.integers import Boost, Integers


class WindowRandomizer(GridRandomizer):
    """Favours `window` consecutive outputs, which start at the level unless a subclass moves them.

    Proof: "nothing" has a window of its own after the values' outputs, so every input favours
    equally many outputs and the draw is a `Boost`. That last window is then merged into the idle
    output, and merging outputs raises no likelihood ratio.
    """

    def __init__(self, kind: Number, epsilon: float, window: int, value_outputs: int) -> None:
        super().__init__(kind, STEPS, value_outputs)
        self.window = window
        self.boost = Boost(value_outputs + window, window, epsilon)
        self.epsilon = self.boost.epsilon

    def window_starts(self, levels: Integers) -> Integers:
        return levels

    def _starts(self, codes: Integers) -> Integers:
        return np.where(codes == NOTHING, self.idle_output, self.window_starts(codes))

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        favourites = self._starts(codes) + entropy.below(self.window, len(codes))
        return np.minimum(self.boost.draw(favourites, entropy), self.idle_output)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        outputs = self.unpack(reports).astype(np.int64)
        offsets = outputs - self._starts(codes[pick])
        merged = np.where(outputs == self.idle_output, self.window, 1)
        return self.boost.log_probability((offsets >= 0) & (offsets < self.window)) + np.log(merged)

    def chance_below(self, codes: Integers, outputs: Integers) -> NDArray[np.float64]:
        favoured = np.clip(outputs - self._starts(codes), 0, self.window)
        chances: NDArray[np.float64] = (
            self.boost.low * (outputs - favoured) + self.boost.high * favoured
        )
        return chances
