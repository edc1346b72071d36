"""One definition's devices, spread over its range."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from hubbub.definition import Definition
from hubbub.randomizers.grid import GridRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.grid import Floats, GridDecoder
from hubbub_aggregator.numbers.cells import CELLS, Cells, layouts, with_piles_split
from hubbub_aggregator.numbers.posterior import Posterior, fit, outline
from hubbub_aggregator.numbers.tally import Tally


class Distribution:
    """`lean` matters where reports cannot tell cells apart: −1 settles every such doubt so as to
    make a total least, +1 to make it most, and 0 leaves it to the prior."""

    def __init__(self, definition: Definition, counters: Counters) -> None:
        decoder = decoder_for(definition)
        assert isinstance(decoder, GridDecoder)
        self._decoder = decoder
        self._randomizer: GridRandomizer = decoder.randomizer
        observed = counters.dense(np.float64)
        self._layouts = layouts(decoder)
        self._grouped = np.add.reduceat(observed, self._layouts[0].groups)
        self._sums = decoder.weights @ observed
        first, last = decoder.distinct_levels
        self._distinct = first / self._randomizer.steps, last / self._randomizer.steps

    @property
    def is_ambiguous(self) -> bool:
        return self._distinct != (0, 1)

    @property
    def holds_whole_numbers(self) -> bool:
        return len(self._accounts[0][0].levels) <= self._randomizer.steps

    @cached_property
    def _accounts(self) -> list[tuple[Cells, Posterior]]:
        """A posterior for each way of cutting the range, the likeliest first."""
        accounts = [(cells, fit(self._grouped, cells)) for cells in self._layouts]
        cells, posterior = max(accounts, key=lambda each: each[1].log_evidence)
        if finer := with_piles_split(self._decoder, cells, posterior.counts[:-1]):
            # The reports chose where the piles are, so this account pays for that choice.
            posterior = fit(self._grouped, finer)
            evidence = posterior.log_evidence - math.log(CELLS)
            accounts.append((finer, replace(posterior, log_evidence=evidence)))
        return sorted(accounts, key=lambda each: -each[1].log_evidence)

    @cached_property
    def _devices(self) -> tuple[Floats, Floats]:
        """Positions, and the devices at them: no more exactly than the mean needs."""
        if self.is_ambiguous:
            cells, posterior = self._accounts[0]
            return cells.positions, posterior.counts
        cells = self._layouts[0]
        return cells.positions, outline(self._grouped, cells, self._sums[0])

    def sum_of_positions(self, origin: float, span: float, lean: int) -> Tally:
        """The sum of (value − origin)/span. It is unbiased: the prior shapes its variance alone."""
        (positions, devices), sums = self._devices, self._sums.copy()
        first, last = self._distinct
        if lean:
            doubtful = positions <= first if lean < 0 else positions >= last
            sums[1] += devices[:-1] @ doubtful * (-first if lean < 0 else 1 - last)
        else:
            sums[1] += devices[:-1] @ (positions - positions.clip(first, last))
        kind = self._randomizer.kind
        rescale = np.array([[(kind.min - origin) / span, kind.span / span], [1, 0]])
        covariance = rescale @ self._decoder.covariance(positions, devices) @ rescale.T
        return Tally((rescale @ sums)[None], covariance[None])

    def devices_between(self, lows: Floats, highs: Floats, lean: int, *, closed: bool) -> Tally:
        """Devices from each low up to each high; `closed` says that the highs are included."""
        starts, stops = self._randomizer.levels(lows), self._randomizer.levels(highs) + closed
        tallies = []
        for cells, posterior in self._accounts:
            inside = cells.shares_below(stops) - cells.shares_below(starts)
            self._settle(inside, cells, lean)
            counts, covariance = posterior.counts[:-1], posterior.covariance[:-1, :-1]
            tally = Tally.of(inside, counts, covariance)
            # An interval then reaches to either side of the whole pile.
            cut_piles = (cells.beside(starts) | cells.beside(stops)) @ cells.piles(counts)
            tally.covariances[:, 0, 0] += (cut_piles / 2) ** 2
            tallies.append(tally)
        odds = softmax([posterior.log_evidence for _, posterior in self._accounts])
        means = np.tensordot(odds, [tally.means for tally in tallies], 1)
        spreads = [
            tally.covariances + np.einsum("ij,ik->ijk", tally.means - means, tally.means - means)
            for tally in tallies
        ]
        return Tally(means, np.tensordot(odds, spreads, 1))

    def _settle(self, inside: Floats, cells: Cells, lean: int) -> None:
        if lean:
            first, last = self._distinct
            for alike in (cells.positions <= first, cells.positions >= last):
                inside[:, alike] = lean * (lean * inside[:, alike]).max(axis=1, keepdims=True)
