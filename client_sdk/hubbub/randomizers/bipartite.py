"""Bipartite randomized response (Zhang et al. 2025)."""

import math

import numpy as np

from hubbub.kinds.number import Number
from hubbub.randomizers.base import NoSettings
from hubbub.randomizers.grid import STEPS
from hubbub.randomizers.integers import Integers
from hubbub.randomizers.window import WindowRandomizer


class BipartiteRandomizer(WindowRandomizer):
    """Reports a level, favouring those nearest the truth, so that single reports land close.

    A share of 1/(1 + e^(epsilon/2)) of the levels gives the least absolute error. Levels within
    half a window of an end all have the same nearest levels, and cannot be told apart.
    Proof: it is a `WindowRandomizer`, private wherever the windows start.
    """

    def __init__(self, kind: Number, epsilon: float, settings: NoSettings) -> None:
        reach = round(STEPS / (1 + math.exp(epsilon / 2)) / 2)
        super().__init__(kind, epsilon, 2 * reach + 1, STEPS + 1)
        self.reach = reach

    def window_starts(self, levels: Integers) -> Integers:
        return np.clip(levels - self.reach, 0, self.idle_output - self.window)
