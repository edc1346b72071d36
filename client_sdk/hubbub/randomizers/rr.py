"""Randomized response (Warner 1965), over any number of values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds import Listed
from hubbub.randomizers.base import Codes, NoSettings, Reports
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers, numbered


class RrRandomizer(IntegerRandomizer):
    """Sends the value's number, or another one.

    Proof: the output is a `Boost` whose favoured set is the value itself. Under any value each
    output has probability `low` or `high`, so no ratio exceeds high/low = e^epsilon.
    """

    def __init__(self, kind: Listed, epsilon: float, settings: NoSettings) -> None:
        super().__init__(len(kind.labels) + 1)
        self.kind = kind
        self.boost = Boost(self.outputs, 1, epsilon)
        self.epsilon = self.boost.epsilon

    def encode(self, values: Sequence[str | None]) -> Codes:
        return numbered(self.kind, values)

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        return self.boost.draw(codes, entropy)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        return self.boost.log_probability(self.unpack(reports) == codes[pick])
