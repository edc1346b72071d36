"""Three bounds on what one shuffled report reveals, in one form.

Each bound splits the possible reports into a few classes. A class has a `cover`: the chance that
another device, whatever it holds, sends such a report by pure noise. The target sends one with
chance `first` or `second`, depending on which of two values it holds. Let G be
(first − e^ε·second)/cover with probability cover, and otherwise 0. Then among n devices
δ ≤ E[max(0, G₁ + … + Gₙ)]/n (Balle, Bell, Gascón and Nissim 2019).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hubbub_aggregator.accounting import limits
from hubbub_aggregator.accounting.positive_part import GRID_POINTS, log_expected_positive_part


class ReportClass(NamedTuple):
    cover: float
    first: float
    second: float


class Favoured(NamedTuple):
    """The shape of a randomizer that makes some reports e^ε times likelier than all the others.

    `share` is the part of the noise that one value favours, and `overlap` the least part that two
    values both favour. Less overlap never lowers the bound, so 0 is always safe.
    """

    share: float
    overlap: float


@dataclass(frozen=True)
class Bound:
    """A way to bound the loss of shuffling reports that are each `local_epsilon`-private."""

    name: str
    local_epsilon: float
    classes: tuple[ReportClass, ...]
    # The shape of randomizer that it is valid for; None for any.
    favoured: Favoured | None = None

    def log_delta(self, epsilon: float, devices: int, grid_points: int = GRID_POINTS) -> float:
        if epsilon >= self.local_epsilon:
            return -math.inf
        cover, first, second = np.array([row for row in self.classes if row.cover > 0]).T
        values = np.append((first - math.exp(epsilon) * second) / cover, 0)
        chances = np.append(cover, 1 - cover.sum())
        total = log_expected_positive_part(values, chances, devices, grid_points)
        return total - math.log(devices)

    def delta(self, epsilon: float, devices: int) -> float:
        return math.exp(self.log_delta(epsilon, devices))


def clones(local_epsilon: float) -> Bound:
    """Valid for any randomizer (Feldman, McMillan and Talwar 2021)."""
    odds = _odds(local_epsilon)
    return Bound("clones", local_epsilon, _mirrored(1 / (2 * odds), 1 / (odds + 1), odds))


def blanket(local_epsilon: float, favoured: Favoured) -> Bound:
    """The privacy blanket: valid for a randomizer of this shape, and close to its true loss."""
    odds = _odds(local_epsilon)
    noise = 1 / (1 + (odds - 1) * favoured.share)
    one = noise * (favoured.share - favoured.overlap)
    both = noise * favoured.overlap
    neither = noise - both - 2 * one
    shared = ReportClass(both, odds * both, odds * both), ReportClass(neither, neither, neither)
    return Bound("blanket", local_epsilon, _mirrored(one, one, odds) + shared, favoured)


def variation_ratio(local_epsilon: float, favoured: Favoured | None = None) -> Bound:
    """For comparison only: it can understate the loss (Wang et al., PVLDB 17(8))."""
    odds = _odds(local_epsilon)
    one = blanket(local_epsilon, favoured or Favoured(0.5, 0)).classes[0].cover
    silent = max(0.0, 1 - one * (odds + 1))
    classes = (*_mirrored(one, one, odds), ReportClass(1 - 2 * one, silent, silent))
    return Bound("variation_ratio", local_epsilon, classes)


def _odds(local_epsilon: float) -> float:
    limits.check_epsilon(local_epsilon)
    return math.exp(local_epsilon)


def _mirrored(cover: float, unlikely: float, odds: float) -> tuple[ReportClass, ...]:
    likely = odds * unlikely
    return ReportClass(cover, likely, unlikely), ReportClass(cover, unlikely, likely)
