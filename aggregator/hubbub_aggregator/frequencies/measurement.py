"""Unbiased counts of one list of values, from any mix of definitions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hubbub_aggregator.decoders.frequency import Floats, Indices
from hubbub_aggregator.frequencies.denoising import Noise
from hubbub_aggregator.frequencies.shares import share_interval
from hubbub_aggregator.results import Z_95, Active


@dataclass(frozen=True)
class Measurement:
    reports: int
    unbiased: Floats
    noise: Noise
    # The evidence that each value is there at all, as a standard normal z.
    z: Floats
    active: float
    active_variance: float
    # Between each count and `active`.
    covariance: float | Floats = 0.0
    # A number for each value, equal for those that the reports cannot tell apart.
    groups: Indices | None = None

    @classmethod
    def total(cls, parts: Iterable["Measurement"]) -> "Measurement":
        """Adds the counts of disjoint devices, which stays unbiased however their habits differ."""
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        if len({None if part.groups is None else part.groups.tobytes() for part in parts}) > 1:
            parts = [part.without_groups() for part in parts]
        reports = sum(part.reports for part in parts)
        # An absent value is absent from every part, so the test may favour the sharper ones.
        weights = [part.reports / np.sqrt(part.noise.variance(np.zeros(1))) for part in parts]
        weights = [w * (part.noise.floor > 0) for w, part in zip(weights, parts, strict=True)]
        evidence = sum(w * part.z for w, part in zip(weights, parts, strict=True))
        return cls(
            reports=reports,
            unbiased=np.sum([part.unbiased for part in parts], axis=0),
            noise=Noise(
                floor=sum(part.noise.floor for part in parts),
                slope=sum(part.noise.slope * part.reports for part in parts) / reports,
            ),
            z=evidence / np.sqrt(np.maximum(sum(w**2 for w in weights), 1e-300)),
            active=sum(part.active for part in parts),
            active_variance=sum(part.active_variance for part in parts),
            covariance=sum(part.covariance for part in parts),
            groups=parts[0].groups,
        )

    def without_groups(self) -> "Measurement":
        """Each group's count split evenly, with noise that allows for any other split."""
        if self.groups is None:
            return self
        size = self.group_size
        doubt = (self.unbiased * (1 - 1 / size) / Z_95) ** 2
        noise = Noise(self.noise.floor + doubt, self.noise.slope)
        z = np.where(size > 1, 0.0, self.z)
        return replace(self, unbiased=self.unbiased / size, noise=noise, z=z, groups=None)

    @cached_property
    def group_size(self) -> Indices:
        if self.groups is None:
            return np.broadcast_to(np.intp(1), len(self.unbiased))
        return np.bincount(self.groups)[self.groups]

    @cached_property
    def variance(self) -> Floats:
        return self.noise.variance(np.minimum(self.unbiased, self.reports))

    @property
    def active_interval(self) -> Active:
        return Active.around(self.active, self.active_variance**0.5, self.reports)

    @property
    def most_active(self) -> float:
        """A bound on the sum of the counts that allows for the noise in `active`."""
        return min(max(self.active, 0) + float(np.sqrt(self.active_variance)), self.reports)

    def intervals(self, best: Floats, chosen: Sequence[int] | Indices) -> dict[str, Floats]:
        """The counts and shares of the `chosen` values, each interval stretched to hold `best`."""
        count = best[chosen].clip(0, self.reports)
        share = count / max(self.active_interval.count, best.max(initial=0), 1)
        unbiased, variance = self.unbiased[chosen], self.variance[chosen]
        covariance = np.broadcast_to(self.covariance, best.shape)[chosen]
        share_low, share_high = share_interval(
            unbiased, variance, self.active, self.active_variance, covariance
        )
        reach = Z_95 * np.sqrt(variance)
        return {
            "count": count,
            "low": (unbiased - reach).clip(0, count),
            "high": (unbiased + reach).clip(count, self.reports),
            "share": share,
            "share_low": np.minimum(share_low, share),
            "share_high": np.maximum(share_high, share),
        }
