"""Unbiased counts by level and bucket, and what is left of them once known strings are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from hubbub.randomizers.tree_code import NOTHING_BUCKET, TreeCode

# Evidence is capped at this many standard deviations, so that no one bucket makes a string.
_CAP = 5.0


@dataclass(frozen=True)
class Table:
    """A count c, from n reports, has the variance `floor` × n + `slope` × c."""

    code: TreeCode
    counts: NDArray[np.float64]
    reports_by_level: NDArray[np.int64]
    floor: float
    slope: float
    # What one more supporting report adds to a count.
    step: float

    @property
    def reports(self) -> int:
        return int(self.reports_by_level.sum())

    def cells(self, strings: Sequence[bytes]) -> NDArray[np.intp]:
        """Each string's place at each level, in the flattened counts."""
        levels, buckets = self.counts.shape
        return self.code.paths(strings, buckets) + np.arange(levels) * buckets

    def active(self) -> tuple[float, float]:
        """The number of reports that were not nothing, and its variance."""
        idle = float(self.counts[:, NOTHING_BUCKET].sum())
        variance = self.floor * self.reports + self.slope * min(max(idle, 0), self.reports)
        return self.reports - idle, variance


class Fit:
    """Weighted least squares for the counts of known strings, given their `cells`.

    Fitting them together undoes their collisions. All other strings are one more unknown, spread
    evenly over the buckets.
    """

    def __init__(self, table: Table, cells: NDArray[np.intp]) -> None:
        levels, buckets = table.counts.shape
        shares = np.repeat(table.reports_by_level / table.reports, buckets)
        observed = table.counts.ravel()
        places = sparse.csr_array(
            (np.ones(cells.size), cells.ravel(), np.arange(len(cells) + 1) * levels),
            shape=(len(cells), levels * buckets),
        )
        # A bucket is as noisy as it is full: beside the randomizer's noise, it is chance how many
        # holders of a string chose that level.
        quiet = table.floor * table.reports / levels
        load = places.T @ np.maximum(places @ observed, 0) / levels
        weights = quiet / (quiet + (1 + table.slope) * load)
        weights[NOTHING_BUCKET::buckets] = 0

        weighted = places * weights
        overlap = (weighted @ (places * shares).T).toarray()
        with_rest = weighted @ shares
        rest_weight, rest_sum = weights @ shares, weights @ observed
        overlap -= np.outer(with_rest, with_rest) / rest_weight
        # The small ridge keeps strings that no report tells apart from making this singular.
        inverse = linalg.inv(overlap + 1e-9 * np.diag(with_rest)) if len(cells) else overlap
        self.counts = inverse @ (weighted @ observed - with_rest * rest_sum / rest_weight)
        rest = (rest_sum - with_rest @ self.counts) / rest_weight
        residuals = observed - shares * (rest + places.T @ self.counts)

        # Unknown strings make the buckets uneven, which is noise to everyone else.
        self._weights, self._shares = weights, shares
        self._residuals = weights * residuals
        freedom = max(levels * (buckets - 1) - len(cells), 1)
        self._noise = max(quiet, float(self._residuals @ residuals) / freedom)
        self._slope = table.slope
        # Over all levels together there is no chance in which level a holder chose.
        self.variances = levels * np.diag(inverse) * quiet - np.maximum(self.counts, 0)
        self.variances = np.maximum(self.variances, levels * quiet) + levels * (self._noise - quiet)

        # Standard deviations, measured without the few buckets of very common unknown strings.
        typical = np.quantile(np.abs(self._residuals[1::7]), 0.68)
        self.unit = max(np.sqrt(quiet), typical)
        self.step = table.step / self.unit
        cap = _CAP + self.step
        evidence = np.clip(self._residuals / self.unit, -cap, cap)
        self.evidence = evidence.astype(np.float32).reshape(levels, buckets)

    def count_others(self, cells: NDArray[np.intp]) -> tuple[NDArray[np.float64], ...]:
        """Counts and variances of strings outside the fit."""
        weights = self._weights[cells]
        exposure = (weights * self._shares[cells]).sum(axis=1)
        counts = self._residuals[cells].sum(axis=1) / exposure
        floor = self._noise * weights.sum(axis=1) / exposure**2
        return counts, floor + self._slope * np.maximum(counts, 0)
