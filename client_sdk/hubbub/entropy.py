"""The one source of randomness: exact draws from cryptographically random bytes."""

import hashlib
import os
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Word = TypeVar("Word", bound=np.unsignedinteger[Any])

# Small enough that the cipher's input stays in the processor's cache.
_CIPHER_BLOCK = 1 << 16


class Entropy:
    """Turns random bytes into integers and coins whose probabilities are known exactly."""

    def __init__(self, read: Callable[[int], bytes | NDArray[np.uint8]]) -> None:
        self._read = read

    @classmethod
    def system(cls) -> "Entropy":
        """The operating system's generator. It keeps no state here, so forks never share noise."""
        return cls(os.urandom)

    @classmethod
    def stream(cls, seed: int | str | None = None) -> "Entropy":
        """AES-CTR for bulk work, keyed by the system. A seed repeats it: for simulations only."""
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        key = os.urandom(16) if seed is None else hashlib.sha256(str(seed).encode()).digest()[:16]
        cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor()
        zeros = memoryview(bytes(_CIPHER_BLOCK))

        def read(size: int) -> NDArray[np.uint8]:
            # update_into asks for one cipher block of spare room.
            output = np.empty(size + 16, np.uint8)
            view = output.data
            for start in range(0, size, _CIPHER_BLOCK):
                cipher.update_into(zeros[: size - start], view[start:])
            return output[:size]

        return cls(read)

    def words(self, count: int, dtype: type[Word]) -> NDArray[Word]:
        """Uniform unsigned integers of a whole type. The array may be read-only."""
        return np.frombuffer(self._read(count * np.dtype(dtype).itemsize), dtype)

    def below(self, bound: int, count: int) -> NDArray[np.int64]:
        """Exactly uniform integers in [0, bound), for a bound up to 2**63."""
        if bound == 1:
            return np.zeros(count, np.int64)
        # Words much wider than the bound make a second draw rare.
        dtype: type[np.unsignedinteger[Any]] = np.uint32 if bound <= 1 << 26 else np.uint64
        step = (1 << 8 * np.dtype(dtype).itemsize) // bound
        draws = (self.words(count, dtype) // dtype(step)).astype(np.int64)
        if draws.max(initial=0) >= bound:
            rejected = np.flatnonzero(draws >= bound)
            draws[rejected] = self.below(bound, len(rejected))
        return draws

    def coins(self, threshold: int, count: int) -> NDArray[np.bool_]:
        """Coins that are True with probability threshold / 2**64."""
        return self.words(count, np.uint64) < np.uint64(threshold)

    def bits(self, probability: Fraction, size: int) -> NDArray[np.uint8]:
        """`size` bytes in which each bit is set with a probability that is a binary fraction.

        One random bit is drawn for each binary digit, from the last: OR with a fair bit takes a
        probability p to (1 + p)/2, and AND takes it to p/2.
        """
        digits = probability.denominator.bit_length() - 1
        if probability.denominator != 1 << digits:
            raise ValueError("the probability's denominator must be a power of two")
        if digits == 0:
            return np.full(size, 0xFF * probability.numerator, np.uint8)
        result = self.words(size, np.uint8).copy()
        for digit in range(1, digits):
            combine = np.bitwise_or if probability.numerator >> digit & 1 else np.bitwise_and
            combine(result, self.words(size, np.uint8), out=result)
        return result

    def shuffled(self, count: int) -> NDArray[np.intp]:
        """A random order of range(count)."""
        return np.argsort(self.words(count, np.uint64))
