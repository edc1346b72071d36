"""Unbiased counts by level and bucket, and what is left of them once known strings are fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from hubbub.randomizers import Codes
from hubbub.randomizers.tree_code import TAGS, blocks_in
from hubbub_aggregator.decoders.frequency import Floats, Indices, Support

Evidence = NDArray[np.float32]

# Evidence is capped at this many standard deviations, so that no one bucket makes a string.
_CAP = 5.0
# Where there is hardly any noise, one report is still worth no more standard deviations than this.
_LARGEST_STEP = 4.0
# A load, as a multiple of all the reports, that leaves a bucket next to no weight.
_CROWD = 1e6
# Fitting takes time that grows with the cube of the number of strings.
MOST_FITTED = 2000


@dataclass(frozen=True)
class Table:
    """How many reports of each level were about each bucket, without bias."""

    counts: Floats
    reports_by_level: Floats
    support: Support

    @property
    def reports(self) -> float:
        return float(self.reports_by_level.sum())

    @cached_property
    def blocks(self) -> Floats:
        """[level, place]: the buckets that strings use."""
        return self.counts[:, 1 : 1 + blocks_in(self.counts.shape[1]) * TAGS]

    def cells(self, codes: Codes) -> NDArray[np.intp]:
        """Each string's place at each level, in the flattened blocks."""
        levels, width = self.blocks.shape
        cells: NDArray[np.intp] = codes + (np.arange(levels) * width - 1)
        return cells


class Fit:
    """Weighted least squares for the counts of known strings, given their `codes`.

    Fitting them together undoes their collisions. All other strings are one more unknown in each
    block, spread evenly over it. Buckets that are `crowded` play no part.
    """

    def __init__(self, table: Table, codes: Codes, crowded: Indices | None = None) -> None:
        self._table = table
        self._cells = table.cells(codes)
        levels, width = table.blocks.shape
        self._shares = np.repeat(table.reports_by_level / table.reports, width)
        observed = table.blocks.ravel()
        # The variance of a bucket with only rare strings. At a large epsilon it is mostly theirs.
        randomization = table.support.rare_variance * table.reports / levels
        self._quiet = max(randomization, _typical(observed - np.median(observed[::7])) ** 2)

        places = sparse.csr_array(
            (np.ones(codes.size), self._cells.ravel(), np.arange(len(codes) + 1) * levels),
            shape=(len(codes), levels * width),
        )
        # A first guess at what each string puts in a bucket, which collisions do not move.
        middle = np.sort(observed[self._cells], axis=1)[:, levels // 4 : -(levels // 4)]
        self._own_loads = middle.mean(axis=1).clip(0)
        self._loads = places.T @ self._own_loads
        if crowded is not None:
            self._loads[crowded] += _CROWD * table.reports
        self._weights = self._weight(self._loads)
        self.counts, spreads = self._solve(places, observed)
        self._residuals = self._centred(observed - self._shares * (places.T @ self.counts))

        # Unknown strings make the buckets uneven, which is noise to everyone else.
        noise = max(randomization, float(np.mean(self._weights * self._residuals**2)))
        # Of a count, for a string that nobody holds and that meets no known one.
        self.variance = levels * noise * TAGS / (TAGS - 1)
        # The weights allow for the chance in which level a holder chose, which cancels in its sum.
        own = (1 + table.support.slope) * levels * self._own_loads
        self.variances = self.variance + np.maximum(levels * self._quiet * (spreads - 1) - own, 0)

        step = 1 / table.support.gap
        self.unit = max(randomization**0.5, _typical(self._residuals), step / _LARGEST_STEP)
        self.cap = _CAP + step / self.unit

    @cached_property
    def evidence(self) -> Evidence:
        """[level, place]: the standard deviations by which each bucket is fuller than explained."""
        # The second centring undoes what a very common unknown string did to its block's mean.
        spread = self._residuals / self.unit
        spread -= self._block_means(spread.clip(-self.cap, self.cap))
        return self._capped(spread * self._weights).reshape(self._table.blocks.shape)

    @property
    def known_evidence(self) -> Evidence:
        """[string, level]: the evidence for each known string, were it the only one not known."""
        cells = self._cells
        restored = self._residuals[cells] + self._shares[cells] * self.counts[:, None]
        weights = self._weight(self._loads[cells] - self._own_loads[:, None])
        return self._capped(restored * weights / self.unit)

    @property
    def crowded(self) -> Indices:
        """The buckets that hold a very common string which is not known."""
        return np.flatnonzero(self._residuals * np.sqrt(self._weights) > 2 * self.cap * self.unit)

    def stem_variances(self, codes: Codes) -> Floats:
        """What unknown strings with the same stem add to the variance of each string's count.

        They meet it level after level if they have its tag. The other tags show by how much.
        """
        weighted, tags = (self._weights * self._residuals).astype(np.float32), np.arange(1, TAGS)
        spreads = [
            weighted.take(row[:, None] ^ tags).sum(0).var() for row in self._table.cells(codes)
        ]
        excess: Floats = np.maximum(np.array(spreads) - self.variance, 0)
        return excess

    def evidence_for(self, codes: Codes) -> Evidence:
        """[string, level], for strings outside the fit."""
        return self.evidence.take(self._table.cells(codes))

    def count_others(self, codes: Codes) -> tuple[Floats, Floats]:
        """The counts of strings outside the fit, and their variances if nobody holds them."""
        cells = self._table.cells(codes)
        weights = self._weights.take(cells)
        exposure = np.maximum(weights @ self._table.reports_by_level / self._table.reports, 1e-9)
        counts = np.einsum("ij,ij->i", weights, self._residuals.take(cells)) / exposure
        return counts * TAGS / (TAGS - 1), self.variance / exposure

    def _weight(self, loads: Floats) -> Floats:
        """A bucket is as noisy as it is full: it is chance how many holders chose that level."""
        noise: Floats = self._quiet + (1 + self._table.support.slope) * loads.clip(0)
        return self._quiet / noise

    def _solve(self, places: sparse.csr_array, observed: Floats) -> tuple[Floats, Floats]:
        """The counts, and their variances as multiples of a lone rare string's."""
        if not len(self._cells):
            return np.zeros(0), np.zeros(0)
        exposures = self._weights * self._shares
        strings = np.arange(len(self._cells))[:, None]
        by_block = np.zeros((len(self._cells), len(observed) // TAGS))
        block_weights = self._weights.reshape(-1, TAGS).sum(axis=1)
        blocks = self._cells // TAGS
        roots = np.sqrt(self._shares[self._cells] / block_weights[blocks])
        by_block[strings, blocks] = self._weights[self._cells] * roots
        overlap = ((places * exposures) @ places.T).toarray() - by_block @ by_block.T
        # The small ridge keeps strings that no report tells apart from making this singular.
        overlap[np.diag_indices_from(overlap)] *= 1 + 1e-9
        inverse = linalg.inv(overlap)
        return inverse @ (places @ (self._weights * self._centred(observed))), np.diag(inverse)

    def _centred(self, cells: Floats) -> Floats:
        return cells - self._block_means(cells)

    def _block_means(self, cells: Floats) -> Floats:
        weights = self._weights.reshape(-1, TAGS)
        return np.repeat(np.average(cells.reshape(-1, TAGS), axis=1, weights=weights), TAGS)

    def _capped(self, spread: Floats) -> Evidence:
        return spread.clip(-self.cap, self.cap).astype(np.float32)


def _typical(deviations: Floats) -> float:
    """Their standard deviation, were it not for the few buckets of very common strings."""
    return float(np.quantile(np.abs(deviations[::7]), 0.68))
