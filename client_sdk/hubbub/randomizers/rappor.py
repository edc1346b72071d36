"""RAPPOR (Erlingsson, Pihur and Korolova 2014), with Google's hashing."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.entropy import Entropy
from hubbub.epsilon import of_ratio
from hubbub.kinds import Kind
from hubbub.randomizers import bits
from hubbub.randomizers.base import Codes, Picks, Reports
from hubbub.randomizers.integers import Integers
from hubbub.schema import Real, Section, Whole

Probability = Annotated[Real, Field(ge=0, le=1)]

_RATE_SCALE = 1 << 16


class RapporSettings(Section):
    # Each hash is one byte of an MD5 digest, hence these two limits.
    bits: Annotated[Whole, Field(ge=2, le=256)] = 128
    hashes: Annotated[Whole, Field(ge=1, le=16)] = 1
    cohorts: Annotated[Whole, Field(ge=1, le=1024)] = 64
    f: Annotated[Real, Field(ge=0, lt=1)] | None = None
    p: Probability | None = None
    q: Probability | None = None
    remember: bool = False


def bloom_positions(
    values: Iterable[bytes], cohorts: Iterable[int], hashes: int, length: int
) -> NDArray[np.int64]:
    """The bits of each UTF-8 value in the matching cohort: one row of `hashes` for each pair."""
    digests = [
        hashlib.md5(cohort.to_bytes(4, "big") + value, usedforsecurity=False).digest()
        for value, cohort in zip(values, cohorts, strict=True)
    ]
    table = np.frombuffer(b"".join(digests), np.uint8).reshape(-1, 16)
    return table[:, :hashes].astype(np.int64) % length


class RapporRandomizer(bits.RowRandomizer):
    """Sends a cohort and the value's Bloom filter, after a permanent and an instantaneous step.

    "Nothing" is hashed as the empty string. Unless the plan sets them, `f` spends the whole
    epsilon, and the instantaneous step is left out: it only helps a remembered permanent step.

    Proof: the cohort does not depend on the value. After both steps, bits are independent and
    are 1 with probability `one_rate` (q*) where the filter is set and `zero_rate` (p*) elsewhere.
    Each of two filters has at most h bits that the other lacks, so no ratio exceeds
    [q*(1 - p*) / (p*(1 - q*))]^h. Every later report is a function of the permanent step, which
    by the same argument loses `permanent_epsilon` = 2h·ln[(1 - f/2) / (f/2)].
    """

    Settings = RapporSettings

    def __init__(self, kind: Kind, epsilon: float, settings: RapporSettings) -> None:
        super().__init__(settings.cohorts, settings.bits)
        # Repeated noise is measured from the bits that no value explains, so there must be enough.
        if settings.remember and (settings.cohorts < 2 or settings.bits * settings.cohorts < 512):
            raise ValueError("remember needs 2 or more cohorts, and bits × cohorts of at least 512")
        self.hashes = settings.hashes
        self.remember = settings.remember
        self.flip, self.p, self.q = _rates(settings, epsilon)
        self.one_rate = self.q + self.flip * (self.p - self.q)
        self.zero_rate = self.p + self.flip * (self.q - self.p)
        if not 0 < self.zero_rate < self.one_rate < 1:
            raise ValueError("set p below q, and f above 0 unless p and q are both inside (0, 1)")
        odds = self.one_rate * (1 - self.zero_rate) / (self.zero_rate * (1 - self.one_rate))
        self.epsilon = of_ratio(odds**self.hashes)
        self.permanent_epsilon = (
            of_ratio(((1 - self.flip) / self.flip) ** (2 * self.hashes)) if self.flip else math.inf
        )
        self._arguments = kind, epsilon, settings
        cost = self.permanent_epsilon if self.remember else self.epsilon
        if cost > epsilon:
            raise ValueError(
                f"these settings cost epsilon {cost:.4f}, but a report may spend {epsilon:g}; "
                "raise f or the category's daily_epsilon, or leave f out"
            )

    @property
    def batch(self) -> int:
        # Large, because a batch hashes each pair of value and cohort once.
        return 1 << 20

    @cached_property
    def permanent_step(self) -> Self:
        """The first step alone, whose report a device that remembers keeps and pays for."""
        kind, epsilon, settings = self._arguments
        return type(self)(kind, epsilon, settings.model_copy(update={"p": 0, "q": 1}))

    def report_from(self, permanent: bytes, entropy: Entropy) -> bytes:
        """A fresh report from one of `permanent_step`."""
        cohorts, vectors = self.unpack(self.split(permanent))
        return self.pack(cohorts, self.instantaneous(vectors, entropy)).tobytes()

    def encode(self, values: Sequence[str | None]) -> Codes:
        return np.array([(value or "").encode() for value in values], dtype=object)

    def bloom(self, codes: Codes, picks: Picks, cohorts: Integers) -> bits.Bits:
        """The Bloom filter of each pick in the matching cohort."""
        pairs, places = _distinct(picks.astype(np.int64) * self.rows + cohorts)
        values, rows = np.divmod(pairs, self.rows)
        filters = np.zeros((len(pairs), self.width - 2), np.uint8)
        for positions in bloom_positions(codes[values], rows.tolist(), self.hashes, self.length).T:
            indices, masks = bits.locate(filters, positions)
            filters.ravel()[indices] |= masks
        return filters.take(places, axis=0)

    def permanent(self, filters: bits.Bits, entropy: Entropy) -> bits.Bits:
        """Redrawing a bit fairly with probability f is flipping it with probability f/2."""
        return filters ^ bits.noise(self.flip, len(filters), self.length, entropy)

    def instantaneous(self, vectors: bits.Bits, entropy: Entropy) -> bits.Bits:
        if self.p == 0 and self.q == 1:
            return vectors
        for_ones = bits.noise(self.q, len(vectors), self.length, entropy)
        for_zeros = bits.noise(self.p, len(vectors), self.length, entropy)
        return vectors & for_ones | ~vectors & for_zeros

    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        cohorts = entropy.below(self.rows, len(picks))
        vectors = self.bloom(codes, picks, cohorts)
        for start in range(0, len(vectors), super().batch):
            part = vectors[start : start + super().batch]
            part[:] = self.instantaneous(self.permanent(part, entropy), entropy)
        return self.pack(cohorts, vectors)

    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        cohorts, vectors = self.unpack(reports)
        filters = self.bloom(codes, np.full(len(reports), pick), cohorts)
        size = bits.ones(filters)
        inside = bits.log_coins(bits.ones(vectors & filters), size, self.one_rate)
        outside = bits.log_coins(bits.ones(vectors & ~filters), self.length - size, self.zero_rate)
        return inside + outside - math.log(self.rows)


def _rates(settings: RapporSettings, epsilon: float) -> tuple[Fraction, Fraction, Fraction]:
    """f/2, p and q as binary fractions, each rounded towards more noise."""
    default_p, default_q = (0.25, 0.75) if settings.remember else (0, 1)
    p = default_p if settings.p is None else settings.p
    q = default_q if settings.q is None else settings.q
    if settings.f is None:
        flip = bits.flip_rate(epsilon / (2 * settings.hashes))
    else:
        flip = Fraction(math.ceil(settings.f / 2 * _RATE_SCALE), _RATE_SCALE)
    return (
        flip,
        Fraction(math.ceil(p * _RATE_SCALE), _RATE_SCALE),
        Fraction(math.floor(q * _RATE_SCALE), _RATE_SCALE),
    )


def _distinct(numbers: NDArray[np.int64]) -> tuple[Integers, Integers]:
    """np.unique with its inverse, by a table where that is smaller than sorting."""
    size = int(numbers.max(initial=0)) + 1
    if size > 16 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    present = np.zeros(size, np.bool_)
    present[numbers] = True
    found = np.flatnonzero(present)
    places = np.empty(size, np.int32)
    places[found] = np.arange(len(found))
    return found, places[numbers]
