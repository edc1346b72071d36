"""Apple's Sequence Fragment Puzzle, with projective geometry response in place of its sketches."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.entropy import Entropy
from hubbub.epsilon import from_units, to_units
from hubbub.kinds.text import Text
from hubbub.randomizers.base import Codes, Reports
from hubbub.randomizers.hashing import HashFamily
from hubbub.randomizers.integers import IntegerRandomizer, Integers
from hubbub.randomizers.prefix import LevelRandomizer, PrefixRandomizer, PrefixSettings
from hubbub.randomizers.tree_code import NOTHING_BUCKET, TAGS, TreeCode, spell, to_bytes
from hubbub.schema import Real

ROWS_PER_POSITION = 8


class SfpSettings(PrefixSettings):
    # Only a few devices report each position, so fragments need the larger part of epsilon.
    fragment_share: Annotated[Real, Field(ge=0.1, le=0.9)] = 0.65


class FragmentRandomizer(LevelRandomizer):
    """A level is a position and a hash row. Its bucket hashes the string's tag and two bytes."""

    def __init__(self, code: TreeCode, epsilon: float, settings: SfpSettings) -> None:
        self._code = code
        # There is room for a zero byte after the longest string, to mark its end.
        self.positions = code.longest // 2 + 1
        super().__init__(self.positions * ROWS_PER_POSITION, epsilon, settings.buckets)
        self._family = HashFamily(settings.seed, self.levels, self.geometry.points)

    def buckets(self, tags: Integers, pairs: Integers, levels: Integers | int) -> Integers:
        """The three arguments broadcast. A pair is two bytes, the first one high."""
        return self._family.bucket((pairs * TAGS + tags + 1).astype(np.uint64), levels)

    def encode(self, values: Sequence[str | None]) -> Codes:
        spelled, lengths = spell(to_bytes(values), 2 * self.positions)
        pairs = spelled.view(">u2").astype(np.int64)
        tags = self._code.sums_and_tags(spelled, lengths)[1][:, np.newaxis]
        codes = np.empty((len(values), self.levels), np.min_scalar_type(self.geometry.points))
        for row in range(ROWS_PER_POSITION):
            levels = np.arange(row, self.levels, ROWS_PER_POSITION)
            codes[:, levels] = self.buckets(tags, pairs, levels)
        codes[lengths == 0] = NOTHING_BUCKET
        return codes


class SfpRandomizer(IntegerRandomizer):
    """Sends two reports as one integer: on the whole string, and on one tagged fragment of it.

    Proof: each is a `LevelRandomizer`, and they are drawn independently, so their epsilons add.
    """

    Settings = SfpSettings

    def __init__(self, kind: Text, epsilon: float, settings: SfpSettings) -> None:
        for_fragment = int(to_units(epsilon) * settings.fragment_share)
        for_whole = from_units(to_units(epsilon) - for_fragment)
        self.whole = PrefixRandomizer(kind, for_whole, settings, gradual=False)
        self.fragment = FragmentRandomizer(self.whole.code, from_units(for_fragment), settings)
        super().__init__(self.whole.outputs * self.fragment.outputs)
        self.epsilon = math.nextafter(self.whole.epsilon + self.fragment.epsilon, math.inf)

    def encode(self, values: Sequence[str | None]) -> Codes:
        return np.hstack([self.whole.encode(values), self.fragment.encode(values)])

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        whole = self.whole.draw(codes[:, : self.whole.levels], entropy)
        fragment = self.fragment.draw(codes[:, self.whole.levels :], entropy)
        return fragment * self.whole.outputs + whole

    def halves(self, reports: Reports) -> tuple[Integers, Integers]:
        """The outputs of `whole` and of `fragment`."""
        fragment, whole = np.divmod(self.unpack(reports).astype(np.int64), self.whole.outputs)
        return whole, fragment

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        whole, fragment = self.halves(reports)
        split = self.whole.levels
        return self.whole.log_probability(
            codes[:, :split], pick, self.whole.pack(whole)
        ) + self.fragment.log_probability(codes[:, split:], pick, self.fragment.pack(fragment))
