"""Count Mean Sketch (Apple 2017)."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.entropy import Entropy
from hubbub.epsilon import of_ratio
from hubbub.kinds import Kind
from hubbub.randomizers import bits
from hubbub.randomizers.base import Codes, Picks, Reports
from hubbub.randomizers.hashing import HashFamily, HashSettings
from hubbub.schema import Whole

# The size of Apple's largest sketch, 65,536 rows of 1,024 buckets.
MAX_COUNTERS = 1 << 26


class CmsSettings(HashSettings):
    rows: Annotated[Whole, Field(ge=1, le=bits.MAX_ROWS)] = 1024
    buckets: Annotated[Whole, Field(ge=4, le=1 << 16)] = 1024

    def family(self) -> HashFamily:
        if self.rows * self.buckets > MAX_COUNTERS:
            raise ValueError(f"rows × buckets may be at most {MAX_COUNTERS:,}; lower one of them")
        return HashFamily(self.seed, self.rows, self.buckets)


class CmsRandomizer(bits.RowRandomizer):
    """Picks a hash row, sets the value's bucket in it, and flips every bit at `rate`.

    Proof: the row does not depend on the value. Two values' vectors differ in at most two bits,
    and each changes an output's probability by at most (1 - rate)/rate = e^(epsilon/2).
    """

    Settings = CmsSettings

    def __init__(self, kind: Kind, epsilon: float, settings: CmsSettings) -> None:
        super().__init__(settings.rows, settings.buckets)
        self.family = settings.family()
        self.rate = bits.flip_rate(epsilon / 2)
        self.epsilon = of_ratio(((1 - self.rate) / self.rate) ** 2)

    def encode(self, values: Sequence[str | None]) -> Codes:
        return self.family.keys(values)

    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        rows = entropy.below(self.rows, len(picks))
        vectors = bits.noise(self.rate, len(picks), self.length, entropy)
        indices, masks = bits.locate(vectors, self.family.bucket(codes[picks], rows))
        vectors.ravel()[indices] ^= masks
        return self.pack(rows, vectors)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        rows, vectors = self.unpack(reports)
        kept = bits.is_set(vectors, self.family.bucket(codes[[pick]], rows))
        flips = bits.ones(vectors) + 1 - 2 * kept
        return bits.log_coins(flips, self.length, self.rate) - math.log(self.rows)
