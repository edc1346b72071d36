"""Fast rotations that look random: flip signs, then apply the Hadamard transform."""

import hashlib
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Float = TypeVar("Float", bound=np.floating[Any])


def sign_bits(seeds: Iterable[int], length: int) -> NDArray[np.uint8]:
    """For each seed, `length` packed bits of SHAKE-128. A set bit stands for −1."""
    digests = (hashlib.shake_128(seed.to_bytes(8, "little")).digest(length // 8) for seed in seeds)
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, length // 8)


def signs(seeds: Iterable[int], length: int) -> NDArray[np.int8]:
    return 1 - 2 * np.unpackbits(sign_bits(seeds, length), axis=1).view(np.int8)


def hadamard(rows: NDArray[Float]) -> NDArray[Float]:
    """Each row times the matrix of (−1)^popcount(i & j), whose side is a power of two.

    That matrix is a Kronecker product of small ones, which BLAS multiplies.
    """
    length = rows.shape[1]
    result: NDArray[Any] = rows
    done = 1
    while done < length:
        side = min(32, length // done)
        if done == 1:
            result = result.reshape(-1, side) @ _matrix(side)
        else:
            result = _matrix(side) @ result.reshape(-1, side, done)
        done *= side
    return result.reshape(rows.shape)


@cache
def _matrix(side: int) -> NDArray[np.float32]:
    indexes = np.arange(side)
    return np.array(1.0 - 2 * (np.bitwise_count(indexes[:, None] & indexes) & 1), np.float32)
