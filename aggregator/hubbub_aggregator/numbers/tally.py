"""Totals over the active devices, whose number is itself an estimate."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hubbub_aggregator.decoders.grid import Floats
from hubbub_aggregator.frequencies.shares import share_interval

# With active devices fewer than this many standard errors, the fleet may as well be idle.
_CLEARLY_ACTIVE = 3.0


@dataclass(frozen=True)
class Tally:
    """A row of (total, active devices) for each of some totals, and each row's covariance."""

    means: Floats
    covariances: Floats

    @classmethod
    def of(cls, rows: Floats, counts: Floats, covariance: Floats) -> "Tally":
        """The totals `rows` @ `counts`, where the counts add up to the active devices."""
        carried = rows @ covariance
        means = np.stack([rows @ counts, np.full(len(rows), counts.sum())], axis=1)
        covariances = np.full((len(rows), 2, 2), covariance.sum())
        covariances[:, 0, 0] = np.vecdot(carried, rows)
        covariances[:, 0, 1] = covariances[:, 1, 0] = carried.sum(axis=1)
        return cls(means, covariances)

    @classmethod
    def total(cls, parts: Iterable["Tally"]) -> "Tally":
        """Over separate sets of reports, such as those of each definition."""
        means, covariances = zip(*((part.means, part.covariances) for part in parts), strict=True)
        return cls(np.sum(means, axis=0), np.sum(covariances, axis=0))

    @property
    def active(self) -> tuple[float, float]:
        """The count and its standard error."""
        return float(self.means[0, 1]), float(np.sqrt(max(self.covariances[0, 1, 1], 0)))

    def shares(self) -> Floats:
        """Three rows: each total divided by the active devices, its low and its high."""
        totals, covariances = self.means[:, 0], self.covariances
        active, stderr = self.active
        low, high = share_interval(
            totals, covariances[:, 0, 0], active, stderr**2, covariances[:, 0, 1]
        )
        return np.array([(totals / active).clip(0, 1), low, high])


def clearly_active(count: float, stderr: float) -> bool:
    return count > _CLEARLY_ACTIVE * stderr
