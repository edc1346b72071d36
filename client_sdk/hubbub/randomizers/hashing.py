"""A sketch's hash rows, all derived from one SHA-256 of the value."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.randomizers.integers import Integers
from hubbub.schema import Section, Whole

Keys = NDArray[np.uint64]


class HashSettings(Section):
    seed: Annotated[Whole, Field(ge=0, lt=1 << 63)] = 0


class HashFamily:
    """`rows` multiply-shift hashes into `buckets` buckets.

    Bucket 0 belongs to "nothing" alone. It is often most of the fleet, and would drown any value
    that shared a bucket with it.
    """

    def __init__(self, seed: int, rows: int, buckets: int) -> None:
        self._seed = seed.to_bytes(8, "little")
        self.rows = rows
        self.buckets = buckets

    @cached_property
    def _multipliers(self) -> Keys:
        odd: Keys = np.frombuffer(hashlib.shake_128(self._seed).digest(8 * self.rows), "<u8") | 1
        return odd

    def keys(self, values: Sequence[str | None]) -> Keys:
        """A value's key is the first 8 bytes of SHA-256(seed, UTF-8 value); "nothing" has 0."""
        digests = (
            b"" if value is None else hashlib.sha256(self._seed + value.encode()).digest()
            for value in values
        )
        return np.fromiter(digests, "S8", len(values)).view("<u8")

    def bucket(self, keys: Keys, rows: Integers | int) -> NDArray[np.int64]:
        """Each key's bucket in the matching row. The two arguments broadcast."""
        hashed = keys * self._multipliers[rows]
        hashed >>= 32
        hashed *= self.buckets - 1
        hashed >>= 32
        hashed += keys != 0
        return hashed.view(np.int64)
