"""From the bit counts of Bloom filters to the counts of candidates."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from hubbub.errors import HubbubError
from hubbub.randomizers.rappor import bloom_positions
from hubbub_aggregator.decoders.frequency import Counts, Floats, Indices, Support
from hubbub_aggregator.decoders.tails import binomial_z
from hubbub_aggregator.rappor.regression import regress

# Candidates × cohorts × hashes: 250,000 candidates at the default settings, in about 500 MB.
MAX_BLOOM_BITS = 16_000_000


def check_list_length(candidates: int, cohorts: int, hashes: int) -> None:
    if candidates * cohorts * hashes > MAX_BLOOM_BITS:
        raise HubbubError(
            f"RAPPOR with these cohorts and hashes decodes at most "
            f"{MAX_BLOOM_BITS // (cohorts * hashes):,} candidates; shorten the list"
        )


def bloom_cells(values: Sequence[bytes], cohorts: int, hashes: int, bits: int) -> Indices:
    """For each value, cohort * bits + bit for every cohort and hash."""
    check_list_length(len(values), cohorts, hashes)
    cells = np.empty((len(values), cohorts, hashes), np.intp)
    for cohort in range(cohorts):
        positions = bloom_positions(values, repeat(cohort, len(values)), hashes, bits)
        cells[:, cohort] = cohort * bits + positions
    return cells.reshape(len(values), cohorts * hashes)


def count_candidates(ones: Floats, sizes: Floats, support: Support, cells: Indices) -> Counts:
    """Count the candidates of `cells`, given `ones[cohort, bit]` among `sizes[cohort]` reports."""
    reports, hashes = int(sizes.sum()), cells.shape[1] // len(sizes)
    distinct, groups = _distinct(cells, np.append(np.repeat(sizes > 0, ones.shape[1]), False))
    signal = support.unbiased(ones, sizes[:, np.newaxis])
    fit = regress(signal, sizes, support.rare_variance, distinct)
    noise = max(reports, 1) * support.rare_variance / hashes
    # No count is further off than the number of reports.
    variance = np.minimum(fit.variance, max(reports**2, 2 * noise))
    # The skew of the bits' noise is that of a plain count with the same z.
    trials = reports * hashes
    spread = np.sqrt(trials * support.other * (1 - support.other))
    plain = (trials * support.other + spread * fit.counts / np.sqrt(variance)).clip(0, trials)
    return Counts(
        unbiased=fit.counts[groups],
        noise=noise,
        slope=support.slope / hashes,
        z=binomial_z(plain, trials, support.other)[groups],
        inflation=variance[groups] / noise,
        groups=groups if len(distinct) < len(cells) else None,
    )


def _distinct(cells: Indices, has_reports: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """The different sets of cells, and which one each candidate has.

    A cell that adds nothing, as a repeat or in an empty cohort, becomes the one past the last.
    """
    spare = len(has_reports) - 1
    cells = np.sort(cells, axis=1)
    cells[:, 1:][cells[:, 1:] == cells[:, :-1]] = spare
    cells[~has_reports[cells]] = spare
    cells.sort(axis=1)
    rows = cells.view(f"V{cells.shape[1] * cells.itemsize}").ravel()
    _, first, groups = np.unique(rows, return_index=True, return_inverse=True)
    return cells[first], groups
