"""The range cut into cells, and the chance of each group of outputs from each cell."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hubbub.definition import Definition
from hubbub.kinds.number import Number
from hubbub.randomizers.grid import NOTHING, GridRandomizer
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.grid import Floats

# Far finer than the noise lets anyone see. Fitting takes time in the cube of it.
CELLS = 120
_OUTPUT_GROUPS = 512
# In a wider range no single whole number holds enough devices to matter.
_MOST_WHOLE_NUMBERS = 1500
# Keeps a report that no honest device would send from having zero likelihood.
_LEAST_CHANCE = 1e-12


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

    def shares_below(self, levels: Floats) -> Floats:
        """A row for each of `levels`: the share of each cell's devices at a lower level."""
        lower = np.searchsorted(self.levels, levels)[:, None] - self.bounds[:-1]
        shares: Floats = (lower / np.diff(self.bounds)).clip(0, 1)
        return shares


def whole_numbers(kind: Number) -> Floats:
    """Those of a range that could be a count or a rating; otherwise none."""
    if kind.min % 1 or kind.max % 1 or kind.span > _MOST_WHOLE_NUMBERS:
        return np.zeros(0)
    return kind.min + np.arange(math.floor(kind.span) + 1, dtype=np.float64)


@lru_cache(maxsize=32)
def layouts(definition: Definition) -> tuple[Cells, ...]:
    """Values may be anything in the range, or only whole numbers. The reports tell which."""
    randomizer: GridRandomizer = decoder_for(definition).randomizer
    supports = [np.arange(randomizer.steps + 1)]
    if len(whole := whole_numbers(randomizer.kind)):
        supports.append(np.unique(randomizer.levels(whole)).astype(np.int64))
    return tuple(_cut(randomizer, levels) for levels in supports)


def _cut(randomizer: GridRandomizer, levels: NDArray[np.int64]) -> Cells:
    # Each end is a cell, and a group, of its own: clamping piles devices and reports up there.
    inner = np.searchsorted(levels, np.linspace(1, randomizer.steps, CELLS + 1))
    bounds = np.unique([0, *inner, len(levels)])
    last = randomizer.idle_output
    groups = np.unique([0, *np.linspace(1, last - 1, _OUTPUT_GROUPS).astype(np.int64), last])
    members = [*np.split(levels, bounds[1:-1]), np.array([NOTHING])]
    below = [randomizer.chance_below(cell[:, None], groups).mean(axis=0) for cell in members]
    return Cells(
        levels=levels,
        bounds=bounds,
        positions=np.array([cell.mean() for cell in members[:-1]]) / randomizer.steps,
        groups=groups,
        channel=np.diff(below, append=1).clip(_LEAST_CHANCE),
    )
