"""A hash of a string for each of many levels, built so that the string can be searched for.

Level by level, the hash covers more of the string's UTF-8 bytes. Every level also covers the
*root*: the string's length and a one-byte tag of all of it. So strings that merely start alike
share no bucket, and every report is evidence about one whole string.

Everything here decides what reports mean. A change needs a new mechanism version.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

TAGS = 256
NOTHING_BUCKET = 0

_ROOT_BITS = 20
_STRINGS_AT_ONCE = 512


def _scramble(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """32 well-spread bits of each number. They need not be secret or hard to invert."""
    mixed = numbers ^ (numbers >> 31)
    mixed *= 0xBF58476D1CE4E5B9
    mixed ^= mixed >> 29
    mixed *= 0x94D049BB133111EB
    mixed >>= 32
    return mixed


def _keys(seed: int, purpose: str, count: int) -> NDArray[np.uint64]:
    return (
        np.frombuffer(hashlib.shake_128(f"{purpose} {seed}".encode()).digest(8 * count), "<u8") | 1
    )


def spell(strings: Sequence[bytes], width: int = 1) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The strings as rows of bytes padded with zeros, and their lengths."""
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    width = int(lengths.max(initial=width))
    return np.array(strings, f"S{width}").view(np.uint8).reshape(-1, width), lengths


class TreeCode:
    """A prefix's *sum* holds its root in the low bits, plus each byte times its position's key."""

    def __init__(self, longest: int, levels: int, seed: int, *, gradual: bool = True) -> None:
        self.longest, self.levels, self.seed = longest, levels, seed
        self.byte_keys = _keys(seed, "bytes", longest) << _ROOT_BITS
        self._level_keys = _keys(seed, "levels", levels)
        # The first levels cover the root alone and the last the whole string. Between them the
        # bytes come at an even pace, so short and long strings both use every level.
        head, tail = levels // 16, levels // 10
        lengths = np.arange(longest + 1)
        paced = -(-np.outer(np.arange(levels) + 1 - head, lengths) // (levels - head - tail))
        # covered[level, length]: how many bytes that level's hash covers.
        self.covered = np.clip(paced, 0 if gradual else lengths, lengths)

    def root_sums(self, lengths: NDArray[np.intp], tags: NDArray[np.intp]) -> NDArray[np.uint64]:
        return (lengths * TAGS + tags).astype(np.uint64)

    def tags(self, sums: NDArray[np.uint64]) -> NDArray[np.intp]:
        """The tags of whole strings. The root in their sums plays no part."""
        return (_scramble(sums >> _ROOT_BITS) % TAGS).astype(np.intp)

    def has_own_tag(self, sums: NDArray[np.uint64]) -> NDArray[np.bool_]:
        return np.equal(self.tags(sums), sums % TAGS)

    def hashes(self, sums: NDArray[np.uint64], level: int | slice) -> NDArray[np.uint64]:
        return _scramble(sums + self._level_keys[level])

    @staticmethod
    def bucket_of(hashes: NDArray[np.uint64], buckets: int) -> NDArray[np.int64]:
        """Spread 32-bit hashes over every bucket but the one that stands for nothing."""
        return ((hashes * (buckets - 1) >> 32) + 1).view(np.int64)

    def paths(self, strings: Sequence[bytes], buckets: int) -> NDArray[np.integer[Any]]:
        """Each string's bucket at each level. The empty string is nothing."""
        paths = np.empty((len(strings), self.levels), np.min_scalar_type(buckets))
        for start in range(0, len(strings), _STRINGS_AT_ONCE):
            spelled, lengths = spell(strings[start : start + _STRINGS_AT_ONCE])
            sums = np.zeros((len(spelled), spelled.shape[1] + 1), np.uint64)
            np.cumsum(spelled * self.byte_keys[: spelled.shape[1]], axis=1, out=sums[:, 1:])
            sums += self.root_sums(lengths, self.tags(sums[:, -1]))[:, None]
            covered = np.take_along_axis(sums, self.covered.T[lengths], axis=1)
            found = self.bucket_of(self.hashes(covered, slice(None)), buckets)
            found[lengths == 0] = NOTHING_BUCKET
            paths[start : start + len(found)] = found
        return paths
