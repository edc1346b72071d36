"""A definition's error before there is any data. The variances come from its estimator."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from functools import cached_property
from typing import ClassVar

from hubbub.definition import Definition
from hubbub.kinds import Listed
from hubbub.kinds.number import Number
from hubbub.kinds.vector import Vector
from hubbub_aggregator.advice.scenario import MAX_DEVICES
from hubbub_aggregator.advice.trust import central_stderr
from hubbub_aggregator.decoders.hashed import HashedDecoder
from hubbub_aggregator.decoders.prefix import TreeCodeDecoder
from hubbub_aggregator.decoders.rappor import RapporDecoder
from hubbub_aggregator.estimation import family
from hubbub_aggregator.frequencies.counting import frequency_decoder
from hubbub_aggregator.frequencies.significance import significance_cut
from hubbub_aggregator.joint.tables import cell_variance
from hubbub_aggregator.numbers.prediction import mean_variance
from hubbub_aggregator.results import Z_95
from hubbub_aggregator.vectors import squared_error

_HOPELESS_SHARE = 0.05


@dataclass(frozen=True)
class Forecast(ABC):
    definition: Definition
    active_share: float
    # How many strings a text metric is scored against.
    candidates: int

    # What `stderr` and `detectable_share` mean for this kind.
    explanation: ClassVar[str]

    @property
    def hopeless_share(self) -> float:
        """Above this detectable share, a metric tells next to nothing."""
        return _HOPELESS_SHARE

    @abstractmethod
    def stderr(self, reports: float) -> float: ...

    @abstractmethod
    def central_stderr(self, reports: float, days: int) -> float:
        """The same figure if a trusted server took raw values and added noise once a day."""

    @abstractmethod
    def share_of(self, stderr: float, reports: float) -> float:
        """The smallest share that stands out from this much noise."""

    @abstractmethod
    def describe(self, share: float) -> str:
        """Ends the sentence "These devices ..."."""

    def detectable_share(self, reports: float) -> float:
        return self.share_of(self.stderr(reports), reports)

    def devices_needed(self, goal: float, reports_each: float, min_reports: int) -> int | None:
        fleets = range(math.ceil(min_reports / reports_each), 1000 * MAX_DEVICES)
        first = bisect_left(
            fleets, True, key=lambda devices: self.detectable_share(devices * reports_each) <= goal
        )
        return round_up(fleets[first]) if first < len(fleets) else None


class CountForecast(Forecast):
    explanation = (
        "The standard error is that of a rare value's count. A value at the smallest detectable "
        "share of active devices is found significant half the time."
    )

    @cached_property
    def _variance(self) -> float:
        decoder = frequency_decoder(self.definition)
        return decoder.rare_variance + self.active_share * _collision_chance(decoder)

    @property
    def _values(self) -> int:
        kind = self.definition.kind
        return len(kind.labels) if isinstance(kind, Listed) else self.candidates

    @property
    def _cut(self) -> float:
        """How many standard errors a count must reach."""
        return significance_cut(self._values)

    @property
    def hopeless_share(self) -> float:
        # Each of a handful of values is common, so a coarser picture still tells something.
        return max(_HOPELESS_SHARE, 1 / (3 * max(self._values, 2)))

    def stderr(self, reports: float) -> float:
        return math.sqrt(reports * self._variance)

    def central_stderr(self, reports: float, days: int) -> float:
        # A device that changes its value takes one from a count and adds one to another.
        return math.sqrt(days) * central_stderr(self.definition.epsilon, sensitivity=2)

    def share_of(self, stderr: float, reports: float) -> float:
        return self._cut * stderr / (reports * self.active_share)

    def describe(self, share: float) -> str:
        if share >= 1:
            return "cannot detect even a value that every active device has"
        return f"can detect a value once {percent(share)} of the active ones have it"


class JointForecast(CountForecast):
    explanation = (
        "The standard error is that of a rare combination's count. A cell of a smaller table adds "
        "up several combinations, and their noise."
    )

    @cached_property
    def _variance(self) -> float:
        return cell_variance(self.definition)


class DiscoveryForecast(CountForecast):
    explanation = (
        "The standard error is that of a rare string's count. An ordinary word at the smallest "
        "detectable share of active devices is discovered half the time; odd strings need more."
    )

    @property
    def _cut(self) -> float:
        decoder = frequency_decoder(self.definition)
        assert isinstance(decoder, TreeCodeDecoder)
        return decoder.discovery_z

    @property
    def hopeless_share(self) -> float:
        return _HOPELESS_SHARE


class MeanForecast(Forecast):
    """For the kinds whose result is a mean over active devices."""

    @property
    @abstractmethod
    def variance(self) -> float:
        """The number of reports times the variance of the mean, or of one of its coordinates."""

    def stderr(self, reports: float) -> float:
        return math.sqrt(self.variance / reports)


class NumberForecast(MeanForecast):
    explanation = (
        "The standard error is that of the mean, in the metric's unit. The smallest detectable "
        "share is the half-width of its 95% interval, as a part of the range from min to max. "
        "The default mechanism is best for histograms, so it is recommended if it meets the goal. "
        "bipartite never is: it cannot tell values near an end apart, which its figure leaves out."
    )

    @cached_property
    def variance(self) -> float:
        return mean_variance(self.definition, self.active_share)

    @property
    def _span(self) -> float:
        kind = self.definition.kind
        assert isinstance(kind, Number)
        return kind.span

    def central_stderr(self, reports: float, days: int) -> float:
        of_sum = math.sqrt(days) * central_stderr(self.definition.epsilon, self._span)
        return of_sum / (reports * self.active_share)

    def share_of(self, stderr: float, reports: float) -> float:
        return Z_95 * stderr / self._span

    def describe(self, share: float) -> str:
        if share >= 0.5:
            return "say nothing about the mean"
        return f"give the mean to within {percent(share)} of its range"


class VectorForecast(MeanForecast):
    explanation = (
        "The standard error is that of one coordinate of the mean. The smallest detectable share "
        "is the length of the mean's error, as a part of the clip."
    )

    @property
    def hopeless_share(self) -> float:
        # A model learns from steps far noisier than any figure that a person would read.
        return 0.5

    @cached_property
    def variance(self) -> float:
        return squared_error(self.definition, self.active_share) / self._kind.size

    @property
    def _kind(self) -> Vector:
        kind = self.definition.kind
        assert isinstance(kind, Vector)
        return kind

    def central_stderr(self, reports: float, days: int) -> float:
        of_sum = central_stderr(self.definition.epsilon, 2 * self._kind.clip, self._kind.size)
        return math.sqrt(days) * of_sum / (reports * self.active_share)

    def share_of(self, stderr: float, reports: float) -> float:
        return math.sqrt(self._kind.size) * stderr / self._kind.clip

    def describe(self, share: float) -> str:
        return f"give the mean with an error {percent(share)} as long as the clip"


_FORECASTS: dict[str, type[Forecast]] = {
    "frequencies": CountForecast,
    "discovery": DiscoveryForecast,
    "joint": JointForecast,
    "numbers": NumberForecast,
    "vectors": VectorForecast,
}


def forecast_for(definition: Definition, active_share: float, candidates: int) -> Forecast:
    return _FORECASTS[family(definition.kind)](definition, active_share, candidates)


def _collision_chance(decoder: object) -> float:
    """That an active device's own value is hashed into a given rare value's bucket."""
    match decoder:
        case HashedDecoder():
            return 1 / decoder.family.buckets
        case RapporDecoder():
            return 1 / int(decoder.randomizer.length)
        case TreeCodeDecoder():
            return 1 / decoder.whole.geometry.points
    return 0.0


def percent(share: float) -> str:
    return f"{Context(prec=2).create_decimal(share * 100).normalize():,f}%"


def round_up(devices: float) -> int:
    """To two digits: a forecast is no more exact than that."""
    return math.ceil(Context(prec=2, rounding=ROUND_CEILING).create_decimal(devices))
