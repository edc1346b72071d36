"""Estimates from the bit counts of a collection made with Google's RAPPOR."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub_aggregator.decoders.frequency import Counts, Indices, Support
from hubbub_aggregator.frequencies import FrequencyEstimates
from hubbub_aggregator.frequencies.denoising import Noise, Posterior
from hubbub_aggregator.frequencies.listing import list_values
from hubbub_aggregator.frequencies.measurement import Measurement
from hubbub_aggregator.rappor.bloom import bloom_cells, count_candidates
from hubbub_aggregator.rappor.files import BitCounts
from hubbub_aggregator.rappor.params import Params

# Each hash is one byte of an MD5 digest.
MAX_HASHES = 16
# What Google's decoder calls the two values of a filter that has one bit.
BOOLEANS = ("TRUE", "FALSE")


def decode(
    params: Params,
    counts: BitCounts,
    candidates: Sequence[str],
    cells: Indices | None = None,
    *,
    top: int = 0,
    min_reports: int = 100,
) -> FrequencyEstimates:
    """The `top` candidates, which are hashed exactly as spelled unless a map gives their `cells`.

    Counts are posterior medians, which have the least expected total variation.
    """
    reports = int(counts[:, 0].sum())
    fields: dict[str, Any] = {
        "metric": "rappor",
        "kind": "flag" if params.bits == 1 else "text",
        "mechanism": "rappor",
        "epsilon": round(params.epsilon, 4),
        "delta": 0.0,
        "reports": reports,
        "enough_data": reports >= max(1, min_reports),
        "unit_of_count": "reports",
    }
    if not fields["enough_data"]:
        return FrequencyEstimates(**fields)
    if params.bits == 1:
        candidates, found = BOOLEANS, _count_booleans(params, counts)
    else:
        cells = _hashed(params, candidates) if cells is None else cells
        table = counts.astype(np.float64)
        found = count_candidates(table[:, 1:], table[:, 0], params.support, cells)
    noise = Noise(found.noise * found.inflation, found.slope)
    measured = Measurement(reports, found.unbiased, noise, found.z, reports, 0, groups=found.groups)
    best = Posterior(found.unbiased, noise).median()
    return FrequencyEstimates(**fields, **list_values(candidates, measured, best, top))


def _hashed(params: Params, candidates: Sequence[str]) -> Indices:
    if params.hashes > MAX_HASHES:
        raise HubbubError(f"MD5 gives at most {MAX_HASHES} hashes; pass a map made for this h")
    values = [candidate.encode() for candidate in candidates]
    return bloom_cells(values, params.cohorts, params.hashes, params.bits)


def _count_booleans(params: Params, counts: BitCounts) -> Counts:
    reports, ones = counts.sum(axis=0).tolist()
    support = params.support
    # A bit that is clear supports FALSE.
    opposite = Support.independent(1 - support.other, 1 - support.own)
    true = support.counts(np.array([float(ones)]), reports)
    false = opposite.counts(np.array([float(reports - ones)]), reports)
    variance = float(true.variance[0])
    return replace(Counts.joined([true, false]), noise=variance, slope=0.0)
