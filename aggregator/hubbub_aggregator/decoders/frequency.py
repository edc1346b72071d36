"""Decoders that count values."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers import Codes
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import Decoder, RandomizerT
from hubbub_aggregator.decoders.tails import binomial_z

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Counts:
    """Unbiased counts. A true count of f gives the variance `noise`·`inflation` + `slope`·f."""

    unbiased: Floats
    noise: float
    slope: float
    # The evidence that each value is there at all, as a standard normal z.
    z: Floats
    inflation: float | Floats = 1.0
    # Two counts whose true counts add up to f covary by `covariance` + `covariance_slope`·f.
    covariance: float = 0.0
    covariance_slope: float = 0.0
    # A number for each value, equal for those that no reports could tell apart.
    groups: Indices | None = None

    @property
    def variance(self) -> Floats:
        variance: Floats = self.noise * self.inflation + self.slope * self.unbiased.clip(0)
        return variance.clip(0)

    @classmethod
    def joined(cls, parts: Sequence["Counts"]) -> "Counts":
        """The counts of several lists of codes in the same counters, as those of one list."""
        return replace(
            parts[0],
            unbiased=np.concatenate([part.unbiased for part in parts]),
            z=np.concatenate([part.z for part in parts]),
            inflation=np.concatenate([np.broadcast_to(p.inflation, len(p.z)) for p in parts]),
        )


class FrequencyDecoder(Decoder[RandomizerT]):
    # Whether a value's count gets better when all the other values are counted with it.
    fits_jointly: ClassVar[bool] = False

    @abstractmethod
    def count(self, counters: Counters, codes: Codes) -> Counts:
        """How many reports were about each of `randomizer.encode(values)`, "nothing" included."""

    @property
    @abstractmethod
    def rare_variance(self) -> float:
        """What one report adds to the variance of a value that nobody holds, collisions aside."""

    def list_codes(self, labels: Sequence[str]) -> Codes:
        """The codes of "nothing" and then of every label of the kind."""
        return self.randomizer.encode([None, *labels])

    @property
    def look_ups(self) -> int:
        """The work for each value, where a long list gains from being split among workers."""
        return 0


@dataclass(frozen=True)
class Support:
    """A report supports its own value with chance `own`, and any other with chance `other`."""

    own: float
    other: float
    # The chance that it supports two given values: when one is its own, and when neither is.
    with_own: float
    two_others: float

    @classmethod
    def independent(cls, own: float, other: float) -> "Support":
        return cls(own, other, own * other, other**2)

    @property
    def gap(self) -> float:
        return self.own - self.other

    @property
    def rare_variance(self) -> float:
        return self.other * (1 - self.other) / self.gap**2

    @property
    def slope(self) -> float:
        return (1 - self.own - self.other) / self.gap

    def unbiased(self, supporters: Floats, reports: int | Floats) -> Floats:
        return (supporters - reports * self.other) / self.gap

    def counts(self, supporters: Floats, reports: int) -> Counts:
        by_others = (self.two_others - self.other**2) / self.gap**2
        by_holders = (self.with_own - self.own * self.other) / self.gap**2
        return Counts(
            unbiased=self.unbiased(supporters, reports),
            noise=reports * self.rare_variance,
            slope=self.slope,
            z=binomial_z(supporters, reports, self.other),
            covariance=reports * by_others,
            covariance_slope=by_holders - by_others,
        )


class SupportDecoder(FrequencyDecoder[RandomizerT]):
    """For mechanisms in which every value has a counter of its supporters, or as good as one."""

    @property
    @abstractmethod
    def support(self) -> Support: ...

    def supporters(self, counters: Counters) -> Floats:
        """By each value's number."""
        dense: Floats = counters.dense(np.float64)
        return dense

    def list_codes(self, labels: Sequence[str]) -> Codes:
        return np.arange(len(labels) + 1)

    def count(self, counters: Counters, codes: Codes) -> Counts:
        return self.support.counts(self.supporters(counters)[codes], counters.reports)

    @property
    def rare_variance(self) -> float:
        return self.support.rare_variance
