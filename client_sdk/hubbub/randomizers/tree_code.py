"""A hash of a string for each of many levels, built so that the string can be searched for.

Level by level, the hash covers more of the string's bytes. Every level also covers the *root*:
the string's length, and its *tag*, which is its last byte masked by a hash of the others. So
strings that merely start alike share no bucket, and each report is evidence about one string.

Buckets come in *blocks* of one for each tag. The length and the prefix pick the block, so a crowd
of rare strings with one stem lifts a whole block evenly, and a decoder can take that out.

Everything here decides what reports mean. A change needs a new mechanism version.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.kinds.text import CUT_MARK, Text

TAGS = 256
# The blocks follow this bucket.
NOTHING_BUCKET = 0
# Stands for the cut mark. Canonical text holds no control character.
CUT_BYTE = b"\x03"

Sums = NDArray[np.uint64]
Tags = NDArray[np.uint8]
Lengths = NDArray[np.intp]

_STRINGS_AT_ONCE = 512


def to_bytes(values: Sequence[str | None]) -> list[bytes]:
    """UTF-8. No canonical text is empty, so the empty string can stand for nothing."""
    mark = CUT_MARK.encode()
    return [(value or "").encode().replace(mark, CUT_BYTE) for value in values]


def to_text(string: bytes) -> str:
    """The inverse of `to_bytes`, if the string can have come from there."""
    return string.replace(CUT_BYTE, CUT_MARK.encode()).decode(errors="ignore")


def most_bytes(kind: Text) -> int:
    widest = len(max(kind.alphabet).encode()) if kind.alphabet else 4
    return kind.length * widest + len(CUT_BYTE)


def spell(strings: Sequence[bytes], width: int = 1) -> tuple[NDArray[np.uint8], Lengths]:
    """The strings as rows of bytes padded with zeros, and their lengths."""
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    width = int(lengths.max(initial=width))
    return np.array(strings, f"S{width}").view(np.uint8).reshape(-1, width), lengths


@dataclass(frozen=True)
class TreeCode:
    """A prefix's *sum* is a key for the string's length, plus a key for each byte in its place."""

    longest: int
    levels: int
    seed: int
    # Otherwise every level covers the whole string.
    gradual: bool = True

    @cached_property
    def covered(self) -> NDArray[np.intp]:
        """[level, length]: how many bytes that level's hash covers.

        The first levels cover the root alone, and the last every byte that is not in the tag.
        Between them the bytes come at an even pace, so short and long strings use every level.
        """
        head, tail = self.levels // 16, self.levels // 5
        sizes = np.arange(-1, self.longest).clip(0)
        steps = np.arange(self.levels) + 1 - head
        paced = -(-np.outer(steps, sizes) // (self.levels - head - tail))
        return np.clip(paced, 0 if self.gradual else sizes, sizes)

    @cached_property
    def length_keys(self) -> Sums:
        return self._keys("lengths", self.longest + 1)

    @cached_property
    def byte_keys(self) -> Sums:
        """[position, byte]."""
        return self._keys("bytes", self.longest * 256).reshape(-1, 256)

    @cached_property
    def _level_keys(self) -> Sums:
        return self._keys("levels", self.levels)

    def _keys(self, purpose: str, count: int) -> Sums:
        noise = hashlib.shake_128(f"{purpose} {self.seed}".encode()).digest(8 * count)
        keys: Sums = np.frombuffer(noise, "<u8") | 1
        return keys

    def sums_and_tags(self, spelled: NDArray[np.uint8], lengths: Lengths) -> tuple[Sums, Tags]:
        """[string, j]: the sum of its first j bytes. And each string's tag."""
        terms = self.byte_keys[np.arange(spelled.shape[1] - 1), spelled[:, :-1]]
        sums = np.cumsum(np.column_stack([self.length_keys[lengths], terms]), axis=1)
        ends = np.arange(len(lengths)), lengths - 1
        return sums, self.mask(sums[ends]) ^ spelled[ends]

    @staticmethod
    def mask(sums: Sums) -> Tags:
        """Turns a last byte into a tag, or back, given the sum of the bytes before it."""
        return (sums >> 24).astype(np.uint8)

    def places(self, sums: Sums, tags: Tags, level: int | slice, blocks: int) -> NDArray[np.int64]:
        """Buckets, counted from the start of the first block, by multiply-shift hashing."""
        hashed = sums * self._level_keys[level]
        hashed >>= 32
        hashed *= blocks * TAGS
        hashed >>= 32
        hashed ^= tags
        return hashed.view(np.int64)

    def paths(self, strings: Sequence[bytes], buckets: int) -> NDArray[np.integer[Any]]:
        """Each string's bucket at each level. The empty string is nothing."""
        paths = np.empty((len(strings), self.levels), np.min_scalar_type(buckets))
        for start in range(0, len(strings), _STRINGS_AT_ONCE):
            spelled, lengths = spell(strings[start : start + _STRINGS_AT_ONCE])
            sums, tags = self.sums_and_tags(spelled, lengths)
            covered = np.take_along_axis(sums, self.covered.T[lengths], axis=1)
            found = 1 + self.places(covered, tags[:, None], slice(None), blocks_in(buckets))
            found[lengths == 0] = NOTHING_BUCKET
            paths[start : start + len(found)] = found
        return paths


def blocks_in(buckets: int) -> int:
    """The few buckets after the last whole block stay unused."""
    return (buckets - 1) // TAGS
