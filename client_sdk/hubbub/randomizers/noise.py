"""Integer noise drawn from a table of integer weights, so that its law is known exactly."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.randomizers.integers import Integers

TOTAL_WEIGHT = 1 << 63

# A word's top bits settle most draws without a search.
_GUIDE_BITS = 18
_GUIDE_SHIFT = np.uint64(63 - _GUIDE_BITS)


class Noise:
    """Symmetric noise from −`reach` to `reach`, given the chances of 1, 2, ..., `reach`."""

    def __init__(self, chances: NDArray[np.float64]) -> None:
        side = np.rint(chances * TOTAL_WEIGHT).astype(np.uint64)
        centre = np.array([TOTAL_WEIGHT - 2 * int(side.sum())], np.uint64)
        self.reach = len(side)
        self.weights = np.concatenate([side[::-1], centre, side])
        self._weight_below = np.concatenate([np.zeros(1, np.uint64), np.cumsum(self.weights)])

    def weight_below(self, values: Integers | int) -> NDArray[np.uint64]:
        """P(noise < value), in parts of TOTAL_WEIGHT."""
        return np.asarray(self._weight_below.take(values + self.reach, mode="clip"))

    def draw(self, count: int, entropy: Entropy) -> NDArray[np.int64]:
        words = entropy.words(count, np.uint64) >> np.uint64(1)
        if count < 1 << 14:
            return self._search(words)
        buckets = (words >> _GUIDE_SHIFT).astype(np.intp)
        draws: NDArray[np.int64] = self._guide.take(buckets)
        draws += words >= self._weight_below.take(draws + (self.reach + 1))
        unsettled = np.flatnonzero(words >= self._weight_below.take(draws + (self.reach + 1)))
        draws[unsettled] = self._search(words[unsettled])
        return draws

    @cached_property
    def _guide(self) -> NDArray[np.int64]:
        return self._search(np.arange(1 << _GUIDE_BITS, dtype=np.uint64) << _GUIDE_SHIFT)

    def _search(self, words: NDArray[np.uint64]) -> NDArray[np.int64]:
        return np.searchsorted(self._weight_below, words, side="right") - (self.reach + 1)
