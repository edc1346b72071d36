"""Projective spaces in cyclic form: Singer difference sets, and which one suits a list."""

import hashlib
import itertools
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy

Matrix = NDArray[np.int64]

# Decoding transforms an array of this many points.
MAX_POINTS = 1 << 24
# A smaller space decodes faster, and is preferred while its variance is this close to the best.
_CLOSE_ENOUGH = 1.005


class Geometry(NamedTuple):
    """The points of a projective space over a prime field, numbered so that shifts keep lines.

    The `hyperplane` D has `favoured` of the `points`, and any two of its shifts share `overlap`.
    """

    prime: int
    order: int

    @property
    def points(self) -> int:
        return self._subspace(self.order)

    @property
    def favoured(self) -> int:
        return self._subspace(self.order - 1)

    @property
    def overlap(self) -> int:
        return self._subspace(self.order - 2)

    def _subspace(self, order: int) -> int:
        return (int(self.prime**order) - 1) // (self.prime - 1)

    @property
    def hyperplane(self) -> NDArray[np.int64]:
        """D, sorted."""
        return _singer_set(self)

    def support(self, ratio: float) -> tuple[float, float]:
        """The chance that an output lies in x + D: for the sender's x, and for any other."""
        total = self.favoured * (ratio - 1) + self.points
        return self.favoured * ratio / total, (self.overlap * (ratio - 1) + self.favoured) / total

    def variance(self, epsilon: float) -> float:
        """The variance that one report adds to the count of another value."""
        own, other = self.support(math.exp(epsilon))
        return other * (1 - other) / (own - other) ** 2

    def favourites(self, points: NDArray[np.int64], entropy: Entropy) -> NDArray[np.int64]:
        """A uniform member of x + D for each point x."""
        shifted = self.hyperplane.take(entropy.below(self.favoured, len(points))) + points
        shifted -= self.points * (shifted >= self.points)
        return shifted

    def favours(self, points: NDArray[Any], outputs: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each output lies in x + D for the matching point x."""
        return np.isin((outputs.astype(np.int64) - points) % self.points, self.hyperplane)


@cache
def best_geometry(least_points: int, epsilon: float, most_points: int = MAX_POINTS) -> Geometry:
    """The space of a size between the two bounds that has the least variance."""
    # A line favours single points, so any prime that makes it long enough will do.
    line = next(q for q in itertools.count(max(2, least_points - 1)) if _prime_factors(q) == [q])
    options = [Geometry(line, 2)]
    for prime in _primes_below(min(math.isqrt(most_points), int(4 * math.exp(epsilon)) + 4)):
        spaces = (Geometry(prime, order) for order in itertools.count(3))
        options.append(next(space for space in spaces if space.points >= least_points))
    variances = {space: space.variance(epsilon) for space in options if space.points <= most_points}
    limit = _CLOSE_ENOUGH * min(variances.values())
    return min((space for space in variances if variances[space] <= limit), key=lambda g: g.points)


@cache
def _singer_set(geometry: Geometry) -> NDArray[np.int64]:
    """Where the recurrence of `_companion`, started at 0, ..., 0, 1, is zero."""
    prime, order, points = geometry.prime, geometry.order, geometry.points
    if order == 2:
        return np.zeros(1, np.int64)
    step = _companion(geometry)
    # Term i·block + j is (first row of step^j) · (last column of step^(i·block)).
    block = math.isqrt(points) + 1
    unit = np.eye(order, dtype=np.int64)
    within = _orbit(unit[0], step, block, prime).astype(np.float64)
    starts = _orbit(unit[-1], _power(step, block, prime).T, block, prime).astype(np.float64)
    zeros = []
    for first in range(0, block, 64):
        terms = (starts[first : first + 64] @ within.T).astype(np.uint32)
        zeros.append(first * block + np.flatnonzero(terms // prime * prime == terms))
    found = np.concatenate(zeros)
    return found[found < points]


def _companion(geometry: Geometry) -> Matrix:
    """The first recurrence, in an order fixed by SHAKE-128, that visits every point once."""
    prime, order, points = geometry.prime, geometry.order, geometry.points
    step = np.eye(order, k=1, dtype=np.int64)
    divisors = [points // factor for factor in _prime_factors(points)]

    def returns_after(steps: int) -> bool:
        power = _power(step, steps, prime)
        return np.array_equal(power, power[0, 0] * np.eye(order, dtype=np.int64))

    attempt = 0
    while True:
        noise = hashlib.shake_128(f"{prime},{order},{attempt}".encode()).digest(4 * order)
        step[-1] = np.frombuffer(noise, "<u4") % prime
        if step[-1, 0] and returns_after(points) and not any(map(returns_after, divisors)):
            return step
        attempt += 1


def _power(matrix: Matrix, exponent: int, prime: int) -> Matrix:
    result = np.eye(len(matrix), dtype=np.int64)
    for digit in f"{exponent:b}":
        result = result @ result % prime
        if digit == "1":
            result = result @ matrix % prime
    return result


def _orbit(row: Matrix, matrix: Matrix, length: int, prime: int) -> Matrix:
    """row, row·matrix, row·matrix², and so on, by doubling."""
    rows = row[np.newaxis]
    while len(rows) < length:
        rows = np.concatenate([rows, rows @ matrix % prime])
        matrix = matrix @ matrix % prime
    return rows[:length]


def _prime_factors(number: int) -> list[int]:
    factors = []
    for prime in _primes_below(math.isqrt(number) + 1):
        if number % prime == 0:
            factors.append(prime)
            while number % prime == 0:
                number //= prime
    return [*factors, number] if number > 1 else factors


def _primes_below(bound: int) -> list[int]:
    is_prime = np.arange(bound) > 1
    for factor in range(2, math.isqrt(bound) + 1):
        is_prime[factor * factor :: factor] = False
    return [int(prime) for prime in np.flatnonzero(is_prime)]
