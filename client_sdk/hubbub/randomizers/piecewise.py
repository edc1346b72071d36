"""The Piecewise mechanism (Wang et al. 2019), on a grid."""

import math

from hubbub.kinds.number import Number
from hubbub.randomizers.base import NoSettings
from hubbub.randomizers.grid import STEPS
from hubbub.randomizers.window import WindowRandomizer


class PiecewiseRandomizer(WindowRandomizer):
    """A window chosen for the mean: e^(−epsilon/2) of the range.

    The paper's piece of width C − 1 slides over [−C, C], a distance of C + 1, and the ratio of
    the two is that share. Proof: it is a `WindowRandomizer`, private for any width.
    """

    def __init__(self, kind: Number, epsilon: float, settings: NoSettings) -> None:
        window = round(STEPS * math.exp(-epsilon / 2))
        super().__init__(kind, epsilon, window, STEPS + window)
