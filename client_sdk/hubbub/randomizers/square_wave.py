"""The Square Wave mechanism (Li, Wang, Lopuhaä-Zwakenberg, Li and Škorić 2020), on a grid."""

import math

from hubbub.kinds.number import Number
from hubbub.randomizers.base import NoSettings
from hubbub.randomizers.grid import STEPS
from hubbub.randomizers.window import WindowRandomizer


class SquareWaveRandomizer(WindowRandomizer):
    """The window that carries the most information about the value: the best for histograms.

    With E = e^epsilon, it is (epsilon·E − E + 1) / (E·(E − 1 − epsilon)) of the range.
    Proof: it is a `WindowRandomizer`, whose privacy holds for a window of any width.
    """

    def __init__(self, kind: Number, epsilon: float, settings: NoSettings) -> None:
        excess = math.expm1(epsilon)
        share = (epsilon * (excess + 1) - excess) / ((excess + 1) * (excess - epsilon))
        window = max(1, round(share * STEPS))
        super().__init__(kind, epsilon, window, STEPS + window)
