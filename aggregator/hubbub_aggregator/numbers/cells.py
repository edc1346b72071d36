"""The range cut into cells, and the chance of each group of outputs from each cell."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from hubbub.kinds.number import Number
from hubbub.randomizers.grid import NOTHING
from hubbub_aggregator.decoders.grid import Floats, GridDecoder

# Far finer than the noise lets anyone see. Fitting takes time in the cube of it.
CELLS = 120
# In a wider range no single whole number holds enough devices to matter.
_MOST_WHOLE_NUMBERS = 1500
# Keeps a report that no honest device would send from having zero likelihood.
_LEAST_CHANCE = 1e-12
# A cell's chances are the mean of those of at most this many of its levels.
_SAMPLED_LEVELS = 15
# A pile holds this share of the active devices, and is this many times denser than a cell nearby.
_PILE_SHARE = 0.015
_PILE_CONTRAST = 2
_NEARBY_CELLS = 5
_MOST_PILES = 6
_PIECES = 8


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell i spreads its devices evenly over levels[bounds[i]:bounds[i + 1]]."""

    levels: NDArray[np.int64]
    bounds: NDArray[np.intp]
    positions: Floats
    # The first output of each group. The idle output is the last group.
    groups: NDArray[np.int64]
    # A row for each cell and a last one for idle devices; a column for each group.
    channel: Floats
    # Which cells are pieces of a pile.
    split: NDArray[np.bool_]

    @property
    def widths(self) -> NDArray[np.intp]:
        return np.diff(self.bounds)

    def shares_below(self, levels: Floats) -> Floats:
        """A row for each of `levels`: the share of each cell's devices at a lower level."""
        lower = np.searchsorted(self.levels, levels)[:, None] - self.bounds[:-1]
        shares: Floats = (lower / self.widths).clip(0, 1)
        return shares

    def beside(self, levels: Floats) -> NDArray[np.bool_]:
        """A row for each of `levels`: the cells at a cut just below it, and their neighbours."""
        places = np.searchsorted(self.levels, levels)[:, None]
        bounds = np.pad(self.bounds, 1, "edge")
        cuts = (places > 0) & (places < len(self.levels))
        near: NDArray[np.bool_] = cuts & (bounds[:-3] <= places) & (places <= bounds[3:])
        return near

    def piles(self, counts: Floats) -> Floats:
        """The devices that each cell has beyond any gentle slope from the cells nearby.

        They may all share one value, and where in the cell that lies is not known.
        """
        density = counts / self.widths
        density[[0, -1]] = np.inf
        nearby = minimum_filter1d(density, _NEARBY_CELLS, mode="nearest")
        piles: Floats = (counts - _PILE_CONTRAST * nearby * self.widths).clip(0)
        return piles * (self.widths > 1)


def whole_numbers(kind: Number) -> Floats:
    """Those of a range that could be a count or a rating; otherwise none."""
    if kind.min % 1 or kind.max % 1 or kind.span > _MOST_WHOLE_NUMBERS:
        return np.zeros(0)
    return kind.min + np.arange(math.floor(kind.span) + 1, dtype=np.float64)


@lru_cache(maxsize=32)
def layouts(decoder: GridDecoder[Any]) -> tuple[Cells, ...]:
    """Values may be anything in the range, or only whole numbers. The reports tell which."""
    randomizer = decoder.randomizer
    supports = [np.arange(randomizer.steps + 1)]
    if len(whole := whole_numbers(randomizer.kind)):
        supports.append(np.unique(randomizer.levels(whole)).astype(np.int64))
    # Each end is a cell of its own: clamping piles devices up there.
    inner = np.linspace(1, randomizer.steps, CELLS + 1)
    return tuple(
        _cut(decoder, levels, np.unique([0, *np.searchsorted(levels, inner), len(levels)]))
        for levels in supports
    )


def with_piles_split(decoder: GridDecoder[Any], cells: Cells, counts: Floats) -> Cells | None:
    """Finer cells in and beside the largest piles, if there are any."""
    piled = (cells.piles(counts) > 0) & (counts > _PILE_SHARE * counts.sum())
    largest = np.argsort(-counts * piled)[: min(piled.sum(), _MOST_PILES)]
    if not len(largest):
        return None
    chosen = np.unique((largest[:, None] + (-1, 0, 1)).clip(1, len(counts) - 2))
    pieces = np.linspace(cells.bounds[chosen], cells.bounds[chosen + 1], _PIECES + 1)
    bounds = np.union1d(cells.bounds, pieces.astype(np.intp))
    parents = np.searchsorted(cells.bounds, bounds[:-1], side="right") - 1
    return replace(_cut(decoder, cells.levels, bounds), split=np.isin(parents, chosen))


def _cut(decoder: GridDecoder[Any], levels: NDArray[np.int64], bounds: NDArray[np.intp]) -> Cells:
    randomizer = decoder.randomizer
    last = randomizer.idle_output
    # Each end is a group of its own too, for mechanisms that clamp their outputs.
    inner = np.linspace(1, last - 1, decoder.output_groups).astype(np.int64)
    groups = np.unique([0, *inner, last])
    members = np.split(levels, bounds[1:-1])
    below = [
        randomizer.chance_below(_sample(cell)[:, None], groups).mean(axis=0)
        for cell in (*members, np.array([NOTHING]))
    ]
    return Cells(
        levels=levels,
        bounds=bounds,
        positions=np.array([cell.mean() for cell in members]) / randomizer.steps,
        groups=groups,
        channel=np.diff(below, append=1).clip(_LEAST_CHANCE),
        split=np.zeros(len(members), np.bool_),
    )


def _sample(levels: NDArray[np.int64]) -> NDArray[np.int64]:
    count = min(len(levels), _SAMPLED_LEVELS)
    return levels[((np.arange(count) + 0.5) * len(levels) / count).astype(np.intp)]
