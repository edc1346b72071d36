"""The inputs that an audit tries to tell apart."""

from collections.abc import Iterator
from itertools import chain, count, islice, product

import numpy as np

from hubbub.kinds import Kind, Listed, Value
from hubbub.kinds.number import Number
from hubbub.kinds.text import Text
from hubbub.kinds.vector import Vector

# Multiples of it fill the unit interval evenly, wherever the sequence is cut.
_GOLDEN_RATIO = (5**0.5 - 1) / 2
# A plan may ignore many texts, or all of a tiny alphabet's.
_MOST_TRIED = 100_000


def probe_values(kind: Kind, most: int) -> list[Value | None]:
    """Canonical values: first "nothing", then the two that lie furthest apart, then others."""
    values = map(kind.canonical, islice(_raw_values(kind), _MOST_TRIED))
    return [None, *islice((value for value in values if value is not None), most - 1)]


def _raw_values(kind: Kind) -> Iterator[object]:
    generator = np.random.default_rng(0)
    if isinstance(kind, Listed):
        first, *others = kind.labels
        middle = generator.permutation(len(others[:-1]))
        return chain([first], others[-1:], (others[index] for index in middle))
    if isinstance(kind, Number):
        shares = chain([0, 1, 0.5], (step * _GOLDEN_RATIO % 1 for step in count(1)))
        return (kind.min + share * kind.span for share in shares)
    if isinstance(kind, Vector):
        # All are too long, so that they arrive at full length, unless clipping is broken.
        axis, diagonal = 2 * kind.clip * np.eye(1, kind.size)[0], np.full(kind.size, 2 * kind.clip)
        scattered = (generator.normal(0, 4 * kind.clip, kind.size) for _ in count())
        return chain([axis, -axis, np.zeros(kind.size), diagonal, -diagonal], scattered)
    assert isinstance(kind, Text)
    if not kind.alphabet:
        return chain(["a", "語" * (kind.length + 1), "café", "😂"], map(str, count()))
    letters = kind.alphabet.replace(" ", "")
    words = ("".join(word) for size in count(1) for word in product(letters, repeat=size))
    return chain([next(words), letters[-1] * (kind.length + 1)], words)
