"""Projective geometry response (Feldman, Nelson, Nguyen and Talwar 2022), in its cyclic form."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds import Listed
from hubbub.randomizers.base import Codes, NoSettings, Reports
from hubbub.randomizers.geometry import best_geometry
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers, numbered


class ProjectiveRandomizer(IntegerRandomizer):
    """Sends one point, likelier to lie in x + D, where x is the value's number.

    Proof: every shift of D has the same size, so the output is a `Boost` whose `low` and `high`
    are the same for every value. Privacy holds for any D; a difference set only makes every
    other value's support equal, which is what decoding needs.
    """

    def __init__(self, kind: Listed, epsilon: float, settings: NoSettings) -> None:
        self.kind = kind
        self.geometry = best_geometry(len(kind.labels) + 1, epsilon)
        super().__init__(self.geometry.points)
        self.boost = Boost(self.outputs, self.geometry.favoured, epsilon)
        self.epsilon = self.boost.epsilon

    def encode(self, values: Sequence[str | None]) -> Codes:
        return numbered(self.kind, values)

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        return self.boost.draw(self.geometry.favourites(codes, entropy), entropy)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        return self.boost.log_probability(self.geometry.favours(codes[pick], self.unpack(reports)))
