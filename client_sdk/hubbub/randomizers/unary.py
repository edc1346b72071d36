"""Optimised unary encoding (Wang, Blocki, Li and Jha 2017)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.epsilon import of_ratio
from hubbub.kinds import Listed
from hubbub.randomizers import bits
from hubbub.randomizers.base import Codes, NoSettings, Picks, Randomizer, Reports
from hubbub.randomizers.integers import numbered

# A report has one bit for each value: this is 16 KiB.
MAX_UNARY_VALUES = (1 << 17) - 1


class UnaryRandomizer(Randomizer):
    """One bit for each value: the value's own is fair, and each other is set at `rate`.

    Proof: changing the value changes the law of two bits. The ratio is largest when the first
    value's bit is set and the second's is clear: (1/2)(1 - rate) / (rate/2) = e^epsilon.
    """

    def __init__(self, kind: Listed, epsilon: float, settings: NoSettings) -> None:
        if len(kind.labels) > MAX_UNARY_VALUES:
            raise ValueError(f'unary takes at most {MAX_UNARY_VALUES:,} values; use "projective"')
        self.kind = kind
        self.length = len(kind.labels) + 1
        self.width = bits.byte_length(self.length)
        self.rate = bits.flip_rate(epsilon)
        self.epsilon = of_ratio((1 - self.rate) / self.rate)

    def encode(self, values: Sequence[str | None]) -> Codes:
        return numbered(self.kind, values)

    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        vectors = bits.noise(self.rate, len(picks), self.length, entropy)
        indices, masks = bits.locate(vectors, codes[picks])
        # A fair bit added to any other bit leaves a fair bit.
        vectors.ravel()[indices] ^= masks & entropy.words(len(picks), np.uint8)
        return vectors

    def well_formed(self, reports: Reports) -> NDArray[np.bool_]:
        return bits.has_clear_padding(reports, self.length)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        others = bits.ones(reports) - bits.is_set(reports, codes[[pick]])
        return bits.log_coins(others, self.length - 1, self.rate) - math.log(2)
