"""Explain the bit counts of Bloom filters by candidates, when there may be more of them than bits.

A cell is one bit of one cohort. Least squares takes in, one at a time, whichever explains most of
what is left: a candidate, or a lone cell, which stands for a common value missing from the list.
A candidate left outside gets the coefficient that it would have if it came in next. So every
candidate has an estimate free of shrinkage, and a variance.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A list this short is fitted whole, where it has so many cells a candidate that this costs little.
SHORT_LIST = 256
CELLS_TO_SPARE = 16
# Between candidates with this few cells, one shared cell is a large error: worth a higher cost.
FEW_CELLS = 8
# Time grows with the square of the number of columns taken in.
MOST_COLUMNS = 1024
# Noise alone may bring in one candidate for this many cells; more would hide how noisy they are.
CELLS_PER_FALSE_ENTRY = 200
LONE_CELL_Z = 4.5
# A value is common when it adds this part to the variance of its cells.
COMMON = 0.25
MOST_COMMON = 64
# A column with less than this part of its length left is a mixture of those already in.
COLLINEAR = 1e-6
CACHED_CELLS = 1 << 16


@dataclass(frozen=True)
class Fit:
    """Each candidate's count, and its variance: infinite where the cells cannot tell."""

    counts: Floats
    variance: Floats


def regress(signal: Floats, sizes: Floats, noise: float, cells: Indices) -> Fit:
    """Fit `signal[cohort, bit]`, the unbiased number of filters with that bit set.

    `sizes` are the reports of each cohort and `noise` is the variance that one report adds to a
    cell. `cells[candidate]` lists its cells, as cohort * bits + bit, padded with `signal.size`.
    """
    reports = np.append(np.repeat(sizes, signal.shape[1]), 0)
    portion = reports / max(sizes.sum(), 1)
    variance = np.maximum(reports, 1) * noise

    def model_with(variance: Floats) -> _Model:
        stderr = np.sqrt(variance)
        return _Model(cells, portion / stderr, np.append(signal, 0) / stderr)

    # With one cohort and one hash, candidates share no cells and each is read on its own.
    if cells.shape[1] == 1 or not sizes.any() or not len(cells):
        return model_with(variance).fit()

    # The holders of a common value fall into the cohorts by chance, which makes its cells noisier.
    common = _common_counts(model_with(variance), cells, COMMON * noise * sizes.sum())
    for candidate in np.flatnonzero(common).tolist():
        variance[cells[candidate]] += common[candidate] * portion[cells[candidate]]
    model = model_with(variance)
    cells_to_spare = 2 if cells.shape[1] <= FEW_CELLS else CELLS_TO_SPARE
    if len(cells) <= min(SHORT_LIST, model.usable // cells_to_spare):
        for candidate in range(len(cells)):
            model.enter(cells[candidate], candidate)
    # Rare values outside the model raise all cells alike.
    model.enter(np.flatnonzero(reports))
    _select(model, cells)
    # That chance moves none of them out of the value's own count.
    return model.fit(shared_variance=common * len(sizes) / cells.shape[1])


def _common_counts(model: "_Model", cells: Indices, least: float) -> Floats:
    """Rough counts of the few candidates that reach `least`, and 0 for the others."""
    entered = []
    for _ in range(min(MOST_COMMON, model.usable // CELLS_TO_SPARE + 1)):
        candidate = int(model.candidate_z().argmax())
        is_clear = model.candidate_z()[candidate] > LONE_CELL_Z
        if not is_clear or model.outside_counts()[candidate] < least:
            break
        model.enter(cells[candidate], candidate)
        entered.append(candidate)
    counts = np.zeros(len(cells))
    counts[entered] = model.fit().counts[entered].clip(0)
    return counts


class _Model:
    """Least squares on a growing set of columns, with what each one outside could still explain.

    A column is `weight` on some cells and zero elsewhere; cells are scaled to unit noise. The
    columns inside are X, and X·`_inverse` is an orthonormal basis of them.
    """

    def __init__(self, cells: Indices, weight: Floats, observed: Floats) -> None:
        self._cells = cells
        self._weight = weight
        self._residual = observed
        self.usable = int(np.count_nonzero(weight))
        self.size = 0
        self._inverse = np.zeros((MOST_COLUMNS, MOST_COLUMNS))
        self._explained = np.zeros(MOST_COLUMNS)
        # X as a list of entries.
        self._entry_cell = self._entry_column = np.zeros(0, np.intp)
        self._column_of: dict[int, int] = {}
        self._full_length = self._correlate(weight)
        self._length = self._full_length.copy()
        self._overlap = self._correlate(observed)
        self._cell_length = (weight > 0).astype(np.float64)

    def enter(self, cells: Indices, candidate: int | None = None) -> None:
        size, weight = self.size, self._weight
        column = np.zeros(len(weight))
        column[cells] = weight[cells]
        inverse = self._inverse[:size, :size]
        products = np.bincount(self._entry_column, (column * weight)[self._entry_cell], size)
        mixture = inverse @ (products @ inverse)
        across = column - weight * np.bincount(
            self._entry_cell, mixture[self._entry_column], len(weight)
        )
        length = np.sqrt(across @ across)
        if length**2 <= COLLINEAR * (column @ column):
            return
        self._inverse[: size + 1, size] = np.append(-mixture, 1) / length
        self._entry_cell = np.append(self._entry_cell, cells)
        self._entry_column = np.append(self._entry_column, np.full(len(cells), size))
        if candidate is not None:
            self._column_of[candidate] = size
        self.size += 1

        direction = across / length
        explained = self._explained[size] = direction @ self._residual
        shared = self._correlate(direction)
        self._residual -= explained * direction
        self._overlap -= explained * shared
        self._length -= shared**2
        self._cell_length -= direction**2

    def candidate_z(self) -> Floats:
        return self._overlap / np.sqrt(self._free_length())

    def cell_z(self) -> Floats:
        """NaN for a cell that is empty or fully explained."""
        free = np.where(self._cell_length > 10 * COLLINEAR, self._cell_length, np.nan)
        return self._residual / np.sqrt(free)

    def excess_noise(self) -> float:
        """How many times noisier the cells are than randomization alone makes them."""
        return max(1.0, float(self._residual @ self._residual) / max(self.usable - self.size, 1))

    def outside_counts(self) -> Floats:
        return self._overlap / self._free_length()

    def fit(self, shared_variance: float | Floats = 0.0) -> Fit:
        """`shared_variance` is noise in a candidate's cells that its true count has too."""
        length, counts = self._free_length(), self.outside_counts()
        variance = np.where(np.isfinite(length), 1 / length, np.inf)
        inside, rows = list(self._column_of), self._inverse[list(self._column_of.values())]
        counts[inside] = rows @ self._explained
        variance[inside] = (rows**2).sum(axis=1)
        variance = np.maximum(variance - shared_variance, variance / 100)
        return Fit(counts, variance * (self.excess_noise() if self.size else 1.0))

    def _free_length(self) -> Floats:
        return np.where(self._length > 10 * COLLINEAR * self._full_length, self._length, np.inf)

    def _correlate(self, vector: Floats) -> Floats:
        """The product of every candidate's column with `vector`."""
        weighted, ones = vector * self._weight, np.ones(self._cells.shape[1])
        pieces = np.array_split(self._cells, self._cells.size // CACHED_CELLS + 1)
        return np.concatenate([weighted.take(piece) @ ones for piece in pieces])


def _select(model: _Model, cells: Indices) -> None:
    false_entries = model.usable / CELLS_PER_FALSE_ENTRY / len(cells)
    entry_z = -NormalDist().inv_cdf(min(false_entries, 0.025))
    for _ in range(min(MOST_COLUMNS, 3 * model.usable // 4) - model.size):
        candidate_z, cell_z = model.candidate_z(), model.cell_z()
        candidate, cell = int(candidate_z.argmax()), int(np.nanargmax(cell_z))
        if cell_z[cell] > candidate_z[candidate] and _stands_alone(cell_z, cell):
            model.enter(np.array([cell]))
        elif candidate_z[candidate] > entry_z * np.sqrt(model.excess_noise()):
            model.enter(cells[candidate], candidate)
        else:
            return


def _stands_alone(cell_z: Floats, cell: int) -> bool:
    # The median measures the noise whatever the cells that are being looked for.
    spread = float(np.nanmedian(np.abs(cell_z))) / NormalDist().inv_cdf(0.75)
    return bool(cell_z[cell] > LONE_CELL_Z * max(1.0, spread))
