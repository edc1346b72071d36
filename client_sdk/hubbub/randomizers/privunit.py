"""PrivUnitG (Asi, Feldman and Talwar 2022), with a report of eight bytes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds.vector import Vector
from hubbub.randomizers.base import Codes, NoSettings, Reports
from hubbub.randomizers.integers import Boost, IntegerRandomizer, Integers
from hubbub.randomizers.rotation import hadamard, sign_bits, signs

SEEDS = 1 << 32
# The first rotation is the same for every report, from seeds that no report has. It takes two
# passes: one would leave a sparse vector with a pattern, and its mean several percent off.
_SPREADING_SEEDS = (SEEDS, SEEDS + 1)
# Projections on this many directions are so nearly Gaussian that the bias is under 1%.
_LEAST_DIRECTIONS = 1024
# Whole numbers of this norm make every sum exact in float32, in whatever order it is taken.
_CODE_NORM = 32_767
_BATCH_ENTRIES = 1 << 17


class PrivunitRandomizer(IntegerRandomizer):
    """Names a direction that is likelier to lie close to the vector.

    One more coordinate brings the vector to unit length, and a fixed rotation spreads it over all
    coordinates. A fresh seed then gives an orthogonal basis of `directions` vectors. Of those and
    their opposites, the ones closest to the input are favoured. The report holds the seed and
    a choice: 2·j for basis vector j, 2·j + 1 for its opposite, or `idle_choice`.

    Proof: the seed is independent of the input. Given the seed, every vector favours the same
    number of choices, and "nothing" as many of its own, so the choice is a `Boost`; those last
    are then merged into one. This holds for any basis: only accuracy needs a good one.
    """

    def __init__(self, kind: Vector, epsilon: float, settings: NoSettings) -> None:
        self.kind = kind
        self.directions = max(_LEAST_DIRECTIONS, 1 << kind.size.bit_length())
        self.idle_choice = 2 * self.directions
        super().__init__(SEEDS * (self.idle_choice + 1))
        favoured = max(1, round(self.idle_choice * _best_cap(epsilon)))
        self.boost = Boost(self.idle_choice + favoured, favoured, epsilon)
        self.epsilon = self.boost.epsilon

    @property
    def batch(self) -> int:
        return max(1, _BATCH_ENTRIES // self.directions)

    @cached_property
    def spreading_signs(self) -> NDArray[np.int8]:
        return signs(_SPREADING_SEEDS, self.directions)

    def encode(self, values: Sequence[Any]) -> Codes:
        """The spread unit vector in whole numbers, or zeros for "nothing"."""
        codes = np.empty((len(values), self.directions), np.int16)
        size, scale = self.kind.size, _CODE_NORM / self.directions
        for start in range(0, len(values), self.batch):
            rows, idle = self.kind.stack(values[start : start + self.batch])
            unit = np.zeros((len(rows), self.directions), np.float32)
            unit[:, :size] = rows
            unit[:, size] = np.sqrt((1 - np.vecdot(rows, rows)).clip(0)) * ~idle
            for flips in self.spreading_signs:
                unit = hadamard(unit * flips)
            codes[start : start + self.batch] = np.rint(unit * np.float32(scale))
        return codes

    def draw(self, codes: Codes, entropy: Entropy) -> Integers:
        count = len(codes)
        seeds = entropy.below(SEEDS, count)
        favoured = self._favoured(codes, seeds)
        favourites = favoured[np.arange(count), entropy.below(self.boost.favoured, count)]
        choices: Integers = np.minimum(self.boost.draw(favourites, entropy), self.idle_choice)
        return choices * SEEDS + seeds

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        choices, seeds = self.choices_and_seeds(reports)
        is_favoured = np.empty(len(reports), np.bool_)
        for start in range(0, len(reports), self.batch):
            part = slice(start, start + self.batch)
            favoured = self._favoured(codes[pick][None], seeds[part])
            is_favoured[part] = (favoured == choices[part, None]).any(axis=1)
        merged = np.where(choices == self.idle_choice, self.boost.favoured, 1)
        return self.boost.log_probability(is_favoured) + np.log(merged / SEEDS)

    def choices_and_seeds(self, reports: Reports) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return np.divmod(self.unpack(reports).astype(np.int64), SEEDS)

    def direction_bits(self, choices: Integers, seeds: Integers) -> NDArray[np.uint8]:
        """The chosen vectors of ±1, packed as in `sign_bits`."""
        # A Hadamard row is its first byte, repeated and inverted by the index's higher bits.
        rows = choices[:, None] >> 1
        first = np.packbits(np.bitwise_count(rows & np.arange(8)) & 1, axis=1)
        higher = (rows >> 3).astype(np.uint16) & np.arange(self.directions // 8, dtype=np.uint16)
        inverted = (np.bitwise_count(higher) ^ choices[:, None].astype(np.uint8)) & 1
        bits: NDArray[np.uint8] = sign_bits(seeds.tolist(), self.directions) ^ first
        bits ^= inverted * np.uint8(0xFF)
        return bits

    def _favoured(self, codes: Codes, seeds: Integers) -> NDArray[np.int64]:
        """A row of different choices for each seed."""
        count = self.boost.favoured
        flipped = codes * signs(seeds.tolist(), self.directions)
        projections = hadamard(flipped.astype(np.float32))
        closest = np.argpartition(np.abs(projections), -count, axis=1)[:, -count:]
        choices = 2 * closest + (np.take_along_axis(projections, closest, axis=1) < 0)
        is_value = codes.any(axis=1, keepdims=True)
        return np.where(is_value, choices, self.idle_choice + np.arange(count))


def _best_cap(epsilon: float) -> float:
    """The share of choices to favour: a Gaussian's tail beyond the best threshold."""

    def tail(threshold: float) -> float:
        return math.erfc(threshold / math.sqrt(2)) / 2

    def variance(threshold: float) -> float:
        total = tail(threshold) * math.exp(epsilon) + 1
        return (total - tail(threshold)) * total * math.exp(threshold**2)

    return tail(min((step / 50 for step in range(250)), key=variance))
