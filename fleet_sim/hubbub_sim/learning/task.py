"""A synthetic next-emoji task, and the small model that is trained on it.

Each emoji has a popularity and a few that tend to follow it; each device has a taste of its own.
The model is a table with a row of scores for each previous emoji, added to log popularity, so
that the all-zero model suggests by popularity alone.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

EMOJI = tuple("😂😍😭😊💕😘😩😁👌🙏😉👍😏😅🔥🎉😎🙈😢👀💪✨😴🎂🍕🎶💔🌸👏😡")
COUNT = len(EMOJI)
MODEL_SIZE = COUNT * COUNT
EXAMPLES_PER_DAY = 8
SUGGESTIONS = 3

_POPULARITY_DECAY = 0.8
_AFFINITY_SPREAD = 1.5
_TASTE_SHAPE = 1.0

Floats = NDArray[np.float64]
Weights = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Examples:
    """Pairs of consecutive emoji, as indexes into `EMOJI`: a row a device."""

    previous: NDArray[np.intp]
    following: NDArray[np.intp]

    def __getitem__(self, part: Any) -> "Examples":
        return Examples(self.previous[part], self.following[part])

    def pair_counts(self) -> Floats:
        """How often each emoji (column) followed each other (row)."""
        pairs = (self.previous * COUNT + self.following).ravel()
        return np.bincount(pairs, minlength=MODEL_SIZE).reshape(COUNT, COUNT).astype(np.float64)


class NextEmojiTask:
    """One made-up language of emoji, fixed by a seed."""

    def __init__(self, seed: int) -> None:
        affinity = np.random.default_rng(seed).normal(0, _AFFINITY_SPREAD, (COUNT, COUNT))
        self._openers = softmax(-_POPULARITY_DECAY * np.log(np.arange(1, COUNT + 1)))
        self._transitions = softmax(np.log(self._openers) + affinity, axis=1)
        # An app has this before any training, from an ordinary emoji metric.
        self.popularity: Floats = self._openers @ self._transitions

    def draw(
        self, devices: int, rng: np.random.Generator, each: int = EXAMPLES_PER_DAY
    ) -> Examples:
        """What some new devices type."""
        taste = rng.gamma(_TASTE_SHAPE, size=(devices, 1, COUNT))
        previous = rng.choice(COUNT, size=(devices, each), p=self._openers)
        cumulative = np.cumsum(self._transitions[previous] * taste, axis=2)
        draws = rng.random((devices, each, 1)) * cumulative[..., -1:]
        return Examples(previous, (cumulative < draws).sum(axis=2))

    def scores(self, weights: Weights) -> Floats:
        """The model's log-odds of each emoji (column) after each other (row)."""
        return np.log(self.popularity) + weights.reshape(COUNT, COUNT)

    def gradients(self, weights: Weights, examples: Examples) -> NDArray[np.float32]:
        """Each device's gradient of its mean cross-entropy: a row a device."""
        devices, each = examples.previous.shape
        predicted = softmax(self.scores(weights), axis=1).astype(np.float32)
        gradients = np.zeros((devices, COUNT, COUNT), np.float32)
        rows = np.arange(devices)
        for previous, following in zip(examples.previous.T, examples.following.T, strict=True):
            gradients[rows, previous] += predicted[previous] / each
            gradients[rows, previous, following] -= 1 / each
        return gradients.reshape(devices, MODEL_SIZE)


def accuracy(scores: Floats, examples: Examples) -> float:
    """The share of examples whose next emoji is among the suggestions.

    `scores` is one table for all devices, or a table for each.
    """
    tops = np.argpartition(-scores, SUGGESTIONS, axis=-1)[..., :SUGGESTIONS]
    devices = len(examples.previous)
    suggested = np.broadcast_to(tops, (devices, COUNT, SUGGESTIONS))[
        np.arange(devices)[:, None], examples.previous
    ]
    return float((suggested == examples.following[..., None]).any(axis=-1).mean())
