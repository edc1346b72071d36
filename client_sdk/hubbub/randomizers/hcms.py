"""Hadamard Count Mean Sketch (Apple 2017)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator

from hubbub.entropy import Entropy
from hubbub.kinds import Kind
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.cms import CmsSettings
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers


class HcmsSettings(CmsSettings):
    @field_validator("buckets")
    @classmethod
    def _is_a_power_of_two(cls, buckets: int) -> int:
        if buckets.bit_count() != 1:
            raise ValueError(f"must be a power of two, such as {1 << buckets.bit_length()}")
        return buckets


class HcmsRandomizer(IntegerRandomizer):
    """Picks a hash row and a column, and sends the Hadamard sign at (column, the value's bucket).

    The output is 2·(row·buckets + column) + sign, where a sign of 1 stands for minus.

    Proof: row and column do not depend on the value, and the sign is a `Boost` over two outputs.
    """

    Settings = HcmsSettings

    def __init__(self, kind: Kind, epsilon: float, settings: HcmsSettings) -> None:
        self.family = settings.family()
        self.cells = settings.rows * settings.buckets
        super().__init__(2 * self.cells)
        self.boost = Boost(2, 1, epsilon)
        self.epsilon = self.boost.epsilon

    def encode(self, values: Sequence[str | None]) -> Codes:
        return self.family.keys(values)

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        cells = entropy.below(self.cells, len(codes))
        return 2 * cells + self.boost.draw(self._sign(codes, cells), entropy)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        outputs = self.unpack(reports).astype(np.int64)
        kept = outputs & 1 == self._sign(codes[[pick]], outputs >> 1)
        return self.boost.log_probability(kept) - math.log(self.cells)

    def _sign(self, codes: Codes, cells: NDArray[np.int64]) -> Integers:
        # A bucket has no bits beyond the column's, so the row in `cells` drops out of the AND.
        buckets = self.family.bucket(codes, cells // self.family.buckets)
        parities: Integers = np.bitwise_count(cells & buckets) & 1
        return parities
