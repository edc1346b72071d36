"""Discovery's default: the whole epsilon goes to one level of the string's tree code."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.entropy import Entropy
from hubbub.kinds.text import Text
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.geometry import best_geometry
from hubbub.randomizers.hashing import HashSettings
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers
from hubbub.randomizers.tree_code import TAGS, TreeCode, most_bytes, to_bytes
from hubbub.schema import Whole

# With this many levels, collisions add a few percent to the noise of a million reports.
_LEAST_LEVELS = 64
# One level singles out one bucket in 2,000, and a rare Chinese character takes more than two.
_LEVELS_PER_CHARACTER = 3
# How far the number of buckets may exceed the one asked for, for the sake of a better geometry.
_BUCKET_SLACK = 16
# A search holds several floating-point copies of the counters.
_AMPLE_COUNTERS = 1 << 21
_MOST_BUCKETS_IN_ALL = 1 << 22


class PrefixSettings(HashSettings):
    buckets: Annotated[Whole, Field(ge=TAGS, le=1 << 15)] = 2048


class LevelRandomizer(IntegerRandomizer):
    """Picks a level, and sends level·points + a point likelier to lie in (its bucket + D).

    Its codes hold a bucket for every level.

    Proof: the level does not depend on the value, and the point is a `Boost` whose `low` and
    `high` are the same for every bucket. So it holds however values are turned into buckets.
    """

    def __init__(self, levels: int, epsilon: float, buckets: int) -> None:
        self.levels = levels
        if levels * buckets > _MOST_BUCKETS_IN_ALL:
            raise ValueError(
                "too many counters to search; lower `max_length` or `settings.buckets`"
            )
        most_points = min(_BUCKET_SLACK * buckets, max(2 * buckets, _AMPLE_COUNTERS // levels))
        self.geometry = best_geometry(buckets + 1, epsilon, most_points)
        super().__init__(levels * self.geometry.points)
        self.boost = Boost(self.geometry.points, self.geometry.favoured, epsilon)
        self.epsilon = self.boost.epsilon

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        levels = entropy.below(self.levels, len(codes))
        buckets = codes[np.arange(len(codes)), levels].astype(np.int64)
        points = self.boost.draw(self.geometry.favourites(buckets, entropy), entropy)
        return levels * self.geometry.points + points

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        levels, points = np.divmod(self.unpack(reports).astype(np.int64), self.geometry.points)
        favoured = self.geometry.favours(codes[pick, levels], points)
        return self.boost.log_probability(favoured) - math.log(self.levels)


class PrefixRandomizer(LevelRandomizer):
    """Proof: it is a `LevelRandomizer`, which is private whatever the buckets are."""

    Settings = PrefixSettings

    def __init__(
        self, kind: Text, epsilon: float, settings: PrefixSettings, *, gradual: bool = True
    ) -> None:
        levels = max(_LEAST_LEVELS, _LEVELS_PER_CHARACTER * kind.length)
        super().__init__(levels, epsilon, settings.buckets)
        self.code = TreeCode(most_bytes(kind), levels, settings.seed, gradual)

    def encode(self, values: Sequence[str | None]) -> Codes:
        return self.code.paths(to_bytes(values), self.geometry.points)
