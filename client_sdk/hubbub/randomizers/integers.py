"""Reports that are one integer, and the exact sampler that most of them share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.epsilon import largest_ratio, of_ratio
from hubbub.kinds import Listed
from hubbub.randomizers.base import Codes, Picks, Randomizer, Reports

Integers = NDArray[np.integer[Any]]


class Boost:
    """Draws one of `outputs` integers, making each of `favoured` of them e^epsilon times likelier.

    With probability t = threshold / 2**64 the draw is uniform among the favoured outputs, and
    otherwise among all. So every output has probability `low` = (1 - t)/outputs or
    `high` = low + t/favoured, whichever the favoured set is: the worst ratio is high/low.
    """

    def __init__(self, outputs: int, favoured: int, epsilon: float) -> None:
        self.outputs = outputs
        self.favoured = favoured
        extra = (largest_ratio(epsilon) - 1) * favoured
        self.threshold = math.floor(extra / (extra + outputs) * 2**64)
        chance = Fraction(self.threshold, 2**64)
        low = (1 - chance) / outputs
        high = low + chance / favoured
        self.low, self.high = float(low), float(high)
        self.epsilon = of_ratio(high / low)

    def draw(self, favourites: Integers, entropy: Entropy) -> NDArray[np.int64]:
        """`favourites` holds, for each draw, a uniform member of its favoured set."""
        anything = entropy.below(self.outputs, len(favourites))
        boosted = entropy.coins(self.threshold, len(favourites))
        # Arithmetic, because np.where stalls on coins that the processor cannot predict.
        anything += (favourites - anything) * boosted
        return anything

    def log_probability(self, is_favoured: NDArray[np.bool_]) -> NDArray[np.float64]:
        return np.where(is_favoured, math.log(self.high), math.log(self.low))


class IntegerRandomizer(Randomizer):
    """A report is one integer below `outputs`: little-endian, in 1, 2, 4 or 8 bytes."""

    def __init__(self, outputs: int) -> None:
        self.outputs = outputs
        self._dtype = np.min_scalar_type(outputs - 1).newbyteorder("<")
        self.width = self._dtype.itemsize

    @abstractmethod
    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        """One output for each code."""

    def pack(self, outputs: Integers) -> Reports:
        return outputs.astype(self._dtype).view(np.uint8).reshape(-1, self.width)

    def unpack(self, reports: Reports) -> Integers:
        """The outputs, unsigned and as narrow as the reports: widen them before arithmetic."""
        return np.ascontiguousarray(reports).view(self._dtype).ravel()

    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        return self.pack(self.draw(codes.take(picks, axis=0), entropy))

    def well_formed(self, reports: Reports) -> NDArray[np.bool_]:
        return self.unpack(reports) < self.outputs


def numbered(kind: Listed, values: Sequence[str | None]) -> NDArray[np.int64]:
    return np.fromiter(map(kind.numbering.__getitem__, values), np.int64, len(values))
