"""How likely a string is before any report is seen.

The prior steers the search and shares out the false-discovery allowance. Its weights add up to at
most 1 over all strings, so a poor fit costs power and never validity.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub.kinds.text import MAX_LENGTH
from hubbub.randomizers.tree_code import CUT_BYTE, spell
from hubbub_aggregator.discovery import utf8

States = NDArray[np.uint16]

MODEL_FILE = Path(__file__).with_name("spelling.npz")

# Costs are negative log chances in whole steps, so that tables can be indexed by them.
STEPS_PER_NAT = 8
IMPOSSIBLE = 255
# The model knows words. This share of its word ends also end the string.
_FINAL_WORD = 0.6
# The chance of a cut, wherever a string could end.
_CUT = 0.002
# Every context leaves this much to bytes that the model never saw there.
_UNFORESEEN = 0.04
# Sightings that a context needs, for each byte seen in it, to outweigh the shorter context.
_SMOOTHING = 8
# The chance of ending is worked out this many bytes ahead. Further on, it falls as a power.
_FORESIGHT = 9
_FAR_ODDS, _FAR_EXPONENT = 0.03, -1.5


class Prior:
    """An automaton over bytes: it `costs[state, byte]` to go on to `targets[state, byte]`."""

    def __init__(self, chances: NDArray[np.float32], targets: States, allowed: bytes) -> None:
        self.allowed, self.targets = allowed, targets
        self.start = int(targets[0, utf8.SPACE])
        going_on = chances * np.isin(np.arange(256), list(allowed))
        going_on[:, utf8.SPACE] *= 1 - _FINAL_WORD
        stop = chances[:, utf8.SPACE] - going_on[:, utf8.SPACE]
        going_on[:, ord(CUT_BYTE)] = _CUT * (going_on.sum(axis=1) + stop) * (stop > 0)
        total = np.maximum(going_on.sum(axis=1) + stop, np.float32(1e-30))
        going_on /= total[:, None]
        stop /= total
        self.costs, self._stop_costs = _in_steps(going_on), _in_steps(stop)

        self.cheapest_first = np.argsort(self.costs, axis=1, kind="stable").astype(np.uint8)
        places = np.arange(len(chances))[:, None] * 256 + self.costs
        tally = np.bincount(places.ravel(), minlength=places.size).reshape(places.shape)
        tally[:, IMPOSSIBLE] = 0
        # affordable[state, cost]: how many bytes cost no more.
        self.affordable = np.cumsum(tally, axis=1, dtype=np.uint8)

        endings = [stop]
        for _ in range(_FORESIGHT):
            endings.append(np.einsum("ij,ij->i", going_on, endings[-1].take(targets)))
        # [bytes left, state], with a last row that leaves the far future to `_far`.
        self._near = np.log(np.maximum([*endings, np.ones_like(stop)], np.float32(1e-12)))
        left = np.arange(4 * MAX_LENGTH + 2, dtype=np.float32)
        far = _FAR_ODDS * (left.clip(1) / _FORESIGHT) ** _FAR_EXPONENT
        self._far = np.log(far) * (left > _FORESIGHT)

    def outlook(self, states: States, left: NDArray[np.intp] | int) -> NDArray[np.float32]:
        """About the log chance that exactly `left` bytes follow."""
        rows = np.minimum(left, _FORESIGHT + 1) * self._near.shape[1]
        outlooks: NDArray[np.float32] = self._near.take(rows + states) + self._far.take(left)
        return outlooks

    def ending_costs(self, strings: Sequence[bytes]) -> NDArray[np.float64]:
        """[string, j]: the negative log weight of the bytes from j on, given those before."""
        spelled, lengths = spell(strings)
        states = np.full(len(strings), self.start)
        steps = np.zeros(spelled.shape)
        for position, column in enumerate(spelled.T):
            steps[:, position] = (position < lengths) * self.costs[states, column]
            states = np.where(position < lengths, self.targets[states, column], states)
        remaining = np.cumsum(steps[:, ::-1], axis=1)[:, ::-1]
        return (remaining + self._stop_costs[states, None]) / STEPS_PER_NAT


def _in_steps(chances: NDArray[np.float32]) -> NDArray[np.uint8]:
    # Rounding up keeps the total weight under 1.
    steps: NDArray[np.float32] = np.ceil(
        -STEPS_PER_NAT * np.log(np.maximum(chances, np.float32(1e-30)))
    )
    return steps.clip(0, IMPOSSIBLE).astype(np.uint8)


def _spelling_model() -> tuple[NDArray[np.float32], States]:
    """Interpolate each context's counts with those of the context one byte shorter."""
    plain, plain_targets = utf8.automaton()
    with np.load(MODEL_FILE) as model:
        ends, edges = model["depth_ends"], np.cumsum(model["edge_steps"], dtype=np.intp)
        shorter = np.concatenate([np.arange(utf8.STATES), model["shorter"]])
        counts, edge_targets = np.exp(model["log_counts"] / 4), model["targets"]
    owners = edges // 256
    borrowed = _SMOOTHING * np.maximum(np.bincount(owners, minlength=ends[-1]), 1)
    totals = np.bincount(owners, counts, ends[-1]) + borrowed
    bases = shorter.copy()
    chances, targets = np.zeros((ends[-1], 256), np.float32), np.zeros((ends[-1], 256), np.uint16)
    chances[: utf8.STATES], targets[: utf8.STATES] = plain, plain_targets
    for start, end in zip([0, *ends[:-1]], ends, strict=True):
        rows, own = slice(start, end), slice(*np.searchsorted(owners, [start, end]))
        bases[rows] = bases[shorter[rows]]
        chances[rows] = chances[shorter[rows]] * (borrowed / totals)[rows, None].astype(np.float32)
        chances.ravel()[edges[own]] += counts[own] / totals[owners[own]]
        targets[rows] = targets[shorter[rows]]
        targets.ravel()[edges[own]] = edge_targets[own]
    return (1 - _UNFORESEEN) * chances + _UNFORESEEN * plain[bases], targets


@lru_cache(maxsize=8)
def prior_for(alphabet: str, *, spelling: bool = True) -> Prior:
    """The prior over strings in this alphabet, if any. Without `spelling` it knows no language."""
    allowed = bytes({*alphabet.encode(), *CUT_BYTE}) if alphabet else utf8.ANY_TEXT + CUT_BYTE
    return Prior(*(_spelling_model() if spelling else utf8.automaton()), allowed)
