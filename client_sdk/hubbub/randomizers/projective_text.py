"""Projective geometry response for open text: a count mean sketch with a better randomizer."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds import Kind
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.geometry import best_geometry
from hubbub.randomizers.hashing import HashFamily, HashSettings
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers

_LEAST_POINTS = 1 << 14
# Enough counters to make collisions small beside the noise of a million reports.
_COUNTERS = 1 << 21
# Enough rows to outvote the one in which a value meets a very common one.
_LEAST_ROWS = 8


class ProjectiveTextRandomizer(IntegerRandomizer):
    """Picks a hash row, and sends row·points + a point likelier to lie in (the bucket + D).

    Proof: the row does not depend on the value, and the point is a `Boost` whose `low` and
    `high` are the same for every bucket.
    """

    Settings = HashSettings

    def __init__(self, kind: Kind, epsilon: float, settings: HashSettings) -> None:
        self.geometry = best_geometry(_LEAST_POINTS, epsilon, _COUNTERS)
        points = self.geometry.points
        self.family = HashFamily(settings.seed, max(_LEAST_ROWS, _COUNTERS // points), points)
        super().__init__(self.family.rows * points)
        self.boost = Boost(points, self.geometry.favoured, epsilon)
        self.epsilon = self.boost.epsilon

    def encode(self, values: Sequence[str | None]) -> Codes:
        return self.family.keys(values)

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        rows = entropy.below(self.family.rows, len(codes))
        favourites = self.geometry.favourites(self.family.bucket(codes, rows), entropy)
        return rows * self.geometry.points + self.boost.draw(favourites, entropy)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        rows, points = np.divmod(self.unpack(reports).astype(np.int64), self.geometry.points)
        favoured = self.geometry.favours(self.family.bucket(codes[[pick]], rows), points)
        return self.boost.log_probability(favoured) - math.log(self.family.rows)
