"""Decodes reports about the levels of a tree code."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np
from scipy.special import ndtri_exp

from hubbub.randomizers import Codes
from hubbub.randomizers.prefix import LevelRandomizer, PrefixRandomizer
from hubbub.randomizers.tree_code import NOTHING_BUCKET
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import IntegerDecoder, RandomizerT
from hubbub_aggregator.decoders.frequency import Counts, Floats, FrequencyDecoder, Indices
from hubbub_aggregator.decoders.levels import MOST_FITTED, Fit, Table
from hubbub_aggregator.decoders.luck import Luck
from hubbub_aggregator.decoders.projective import support_of, supports

# Strings with this many standard deviations of evidence would disturb the counts of others.
_COMMON_Z = 4.5
# From here a string may be reported, and its variance is worth a closer look.
_NOTABLE_Z = 3.0
_STRINGS_AT_ONCE = 1024


def table_of(randomizer: LevelRandomizer, outputs: Floats) -> Table:
    """`outputs` holds how often the randomizer sent each of its outputs."""
    geometry = randomizer.geometry
    support = support_of(geometry, randomizer.boost)
    rows = outputs.reshape(randomizer.levels, geometry.points)
    reports = rows.sum(axis=1)
    supporters = np.array([supports(geometry, row, geometry.points) for row in rows])
    return Table(support.unbiased(supporters, reports[:, None]), reports, support)


class TreeCodeDecoder(FrequencyDecoder[RandomizerT]):
    """Counts strings. Its first counters are the outputs of a `PrefixRandomizer`."""

    fits_jointly = True
    # The standard errors at which half of common English words are discovered.
    discovery_z: ClassVar[float]

    @property
    @abstractmethod
    def whole(self) -> PrefixRandomizer:
        """The part of a report that is about the whole string."""

    @property
    def rare_variance(self) -> float:
        return support_of(self.whole.geometry, self.whole.boost).rare_variance

    def table(self, counters: Counters) -> Table:
        return table_of(self.whole, counters.dense(np.float64, 0, self.whole.outputs))

    def count(self, counters: Counters, codes: Codes) -> Counts:
        table, paths = self.table(counters), codes[:, : self.whole.levels]
        randomization = max(counters.reports, 1) * self.rare_variance
        counts, z = np.zeros((2, len(codes)))
        variances = np.full(len(codes), randomization)
        is_nothing = paths[:, 0] == NOTHING_BUCKET
        counts[is_nothing] = table.counts[:, NOTHING_BUCKET].sum()
        z[is_nothing] = counts[is_nothing] / randomization**0.5
        strings = np.flatnonzero(~is_nothing)
        if counters.reports and len(strings):
            counts[strings], variances[strings], z[strings] = _count(table, paths[strings])
        return Counts(counts, randomization, table.support.slope, z, variances / randomization)


class PrefixDecoder(IntegerDecoder[PrefixRandomizer], TreeCodeDecoder[PrefixRandomizer]):
    discovery_z = 4.0

    @property
    def whole(self) -> PrefixRandomizer:
        return self.randomizer


def _count(table: Table, paths: Codes) -> tuple[Floats, Floats, Floats]:
    """Counts, variances and z: common strings from a joint fit, others from what it leaves."""
    common = np.arange(0)
    fit = Fit(table, paths[common])
    # The first fit clears the table, so that the second look sees fainter strings.
    for _ in range(2):
        if len(clear := _largest(_evidence(fit, paths, common), _COMMON_Z)) > len(common):
            common, fit = clear, Fit(table, paths[clear])
    if len(crowded := fit.crowded):
        fit = Fit(table, paths[common], crowded)
    counts, variances = np.hstack([fit.count_others(part) for part in _in_parts(paths)])
    counts[common], variances[common] = fit.counts, fit.variances
    z = _evidence(fit, paths, common)
    notable = _largest(z, _NOTABLE_Z)
    variances[notable] += fit.stem_variances(paths[notable])
    return (
        counts,
        variances,
        -ndtri_exp(Luck([fit], [1.0]).log_chance(z * math.sqrt(paths.shape[1]))),
    )


def _largest(z: Floats, least: float) -> Indices:
    clear = np.flatnonzero(z > least)
    return clear[np.argsort(-z[clear], kind="stable")][:MOST_FITTED]


def _evidence(fit: Fit, paths: Codes, fitted: Indices) -> Floats:
    """In standard deviations, were the buckets normal."""
    parts = [fit.evidence_for(part).sum(axis=1) for part in _in_parts(paths)]
    sums = np.concatenate(parts, dtype=np.float64)
    sums[fitted] = fit.known_evidence.sum(axis=1)
    return sums / math.sqrt(paths.shape[1])


def _in_parts(paths: Codes) -> list[Codes]:
    return np.array_split(paths, len(paths) // _STRINGS_AT_ONCE + 1)
