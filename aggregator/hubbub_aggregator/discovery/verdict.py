"""Which proposed strings to believe, with a bounded share of false discoveries.

Every possible string is a hypothesis, whether or not a search looked at it. The allowance for error
is shared out among them by weights that add up to at most 1, as in the weighted Benjamini-Hochberg
procedure of Genovese, Roeder and Wasserman (2006).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.tree_code import TAGS, spell
from hubbub_aggregator.decoders.frequency import Floats
from hubbub_aggregator.decoders.levels import MOST_FITTED, Evidence
from hubbub_aggregator.discovery.hearing import Hearing

# However much weight a string has, luck must give its evidence less often than this.
_LEAST_SURPRISE = np.log(1e-3)
# About the chance that a real string which was missed lends its start to a wrong ending.
_WRONG_ENDINGS = 0.01


def believed(
    hearing: Hearing, proposed: Sequence[bytes], costs: Floats, false_discovery_rate: float
) -> dict[bytes, float]:
    """The known and proposed strings that pass, each with the share of its evidence that it needed.

    `costs[string, j]` is the negative log weight of the string's bytes from j on.
    """
    strings = [*hearing.known, *proposed]
    evidence = hearing.evidence(proposed)
    sums = evidence.sum(axis=1, dtype=np.float64)
    log_chances = hearing.luck.log_chance(sums)
    weighted = log_chances + costs[:, 0]
    sound = (log_chances < _LEAST_SURPRISE) & _ends_well(hearing, strings, evidence, costs)
    order = np.flatnonzero(sound)[np.argsort(weighted[sound], kind="stable")]
    order = _without_rivals(hearing, strings, order)[:MOST_FITTED]

    allowances = np.log(false_discovery_rate * np.arange(1, len(order) + 1))
    passing = np.flatnonzero(weighted[order] <= allowances)
    if not len(passing):
        return {}
    chosen = order[: passing[-1] + 1]
    bars = np.minimum(allowances[passing[-1]] - costs[chosen, 0], _LEAST_SURPRISE)
    needed = hearing.luck.least_sum(bars) / sums[chosen]
    return {strings[place]: float(share) for place, share in zip(chosen, needed, strict=True)}


def _ends_well(
    hearing: Hearing, strings: Sequence[bytes], evidence: Evidence, costs: Floats
) -> NDArray[np.bool_]:
    """Whether every ending has evidence of its own.

    A wrong ending on a real string's start inherits the early levels, if it has the same tag.
    """
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    covered = hearing.code.covered.T[lengths]
    levels = covered.shape[1]
    remaining = np.cumsum(evidence[:, ::-1], axis=1)[:, ::-1]
    rows, starts = np.nonzero(np.diff(covered, axis=1))
    log_chances = hearing.luck.log_chance(remaining[rows, starts + 1], 1 - (starts + 1) / levels)
    weak = log_chances + costs[rows, covered[rows, starts]] > np.log(_WRONG_ENDINGS * TAGS)
    return np.equal(np.bincount(rows[weak], minlength=len(strings)), 0)


def _without_rivals(
    hearing: Hearing, strings: Sequence[bytes], order: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The first of any new strings that start alike. The rest can be judged once it is fitted."""
    spelled, lengths = spell([strings[place] for place in order])
    _, tags = hearing.code.sums_and_tags(spelled, lengths)
    families = (lengths * TAGS + tags) * 256 + spelled[:, 0]
    families = np.where(order < len(hearing.known), -1 - order, families)
    return order[np.sort(np.unique(families, return_index=True)[1])]
