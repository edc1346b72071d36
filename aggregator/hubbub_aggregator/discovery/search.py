"""From sketches to the strings that are in them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from hubbub.kinds import Kind
from hubbub.randomizers.tree_code import TreeCode, to_bytes, to_text
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.prefix import TreeCodeDecoder
from hubbub_aggregator.decoders.sfp import SfpDecoder
from hubbub_aggregator.discovery import puzzle
from hubbub_aggregator.discovery.beam import Beam
from hubbub_aggregator.discovery.hearing import Hearing
from hubbub_aggregator.discovery.prior import prior_for
from hubbub_aggregator.discovery.verdict import believed
from hubbub_aggregator.question import Sketch, by_definition

# Stricter than for listed values, since the prior makes a false string look like a real word.
FALSE_DISCOVERY_RATE = 0.01
# The width and ceiling of a beam for very common strings, and of one for the rest.
_LOUD, _FAINT = (8_000, 8.0), (64_000, 0.0)
# Fitting this many more strings quiets the table enough to be worth another wide beam.
_FRUITFUL = 60
_MOST_ROUNDS = 6

_Part = tuple[Kind, TreeCodeDecoder[Any], Counters]


def discover(sketches: Sequence[Sketch], *, spelling: bool = True) -> dict[str, float]:
    """The strings found, each with the share of its evidence that it needed to be believed.

    Without `spelling`, the search is guided by no knowledge of any language.
    """
    groups: dict[TreeCode, list[_Part]] = defaultdict(list)
    for definition, counters in by_definition(sketches).items():
        decoder = decoder_for(definition)
        if isinstance(decoder, TreeCodeDecoder) and counters.reports:
            groups[decoder.whole.code].append((definition.kind, decoder, counters))
    found: dict[str, float] = {}
    for code, group in groups.items():
        search = _Search(code, group, FALSE_DISCOVERY_RATE / len(groups), spelling)
        for string, needed in (search.by_beam() if code.gradual else search.by_puzzle()).items():
            found[to_text(string)] = min(needed, found.get(to_text(string), 1))
    return found


class _Search:
    """Of the definitions that share a tree code, whatever their epsilon and ignored strings."""

    def __init__(self, code: TreeCode, group: Sequence[_Part], rate: float, spelling: bool) -> None:
        self._code, self._rate = code, rate
        self._parts = [(decoder, counters) for _, decoder, counters in group]
        self._tables = [decoder.table(counters) for decoder, counters in self._parts]
        self._kinds = [kind for kind, _, _ in group]
        alphabets = {getattr(kind, "alphabet", None) or "" for kind in self._kinds}
        self._prior = prior_for(
            "" if "" in alphabets else "".join(sorted(alphabets)), spelling=spelling
        )

    def by_beam(self) -> dict[bytes, float]:
        hearing = Hearing(self._code, self._tables, [])
        # Very common strings go first, since their collisions hide the others.
        for _ in range(_MOST_ROUNDS):
            hearing, added = self._listen(hearing, *_LOUD) if hearing.is_loud else (hearing, 0)
            if added <= 0:
                break
        for _ in range(_MOST_ROUNDS):
            hearing, added = self._listen(hearing, *_FAINT)
            if added < _FRUITFUL:
                break
        # Fitted together, some may turn out to have lived on another's evidence.
        return self._judge(hearing, [])

    def by_puzzle(self) -> dict[bytes, float]:
        """Fragments are randomized apart from whole strings, so only what they spell is tested."""
        joined = [
            string
            for decoder, counters in self._parts
            if isinstance(decoder, SfpDecoder)
            for string in puzzle.solve(decoder, counters, self._prior.allowed)
        ]
        proposed = self._possible(joined)
        found: dict[bytes, float] = {}
        for _ in range(2 if proposed else 0):
            hearing = Hearing(self._code, self._tables, list(found))
            # The known strings are among the proposed, and all weigh the same.
            costs = np.full((len(proposed), 1), np.log(len(proposed)))
            found = believed(hearing, [s for s in proposed if s not in found], costs, self._rate)
        return found

    def _listen(self, hearing: Hearing, width: int, ceiling: float) -> tuple[Hearing, int]:
        """The hearing with what one search adds, and how many strings that is."""
        found = self._judge(hearing, Beam(hearing, self._prior, width, ceiling).search())
        if set(found) == set(hearing.known):
            return hearing, 0
        return Hearing(self._code, self._tables, list(found)), len(found) - len(hearing.known)

    def _judge(self, hearing: Hearing, proposed: Sequence[bytes]) -> dict[bytes, float]:
        known = set(hearing.known)
        proposed = self._possible([string for string in proposed if string not in known])
        costs = self._prior.ending_costs([*hearing.known, *proposed])
        return believed(hearing, proposed, costs, self._rate)

    def _possible(self, strings: Sequence[bytes]) -> list[bytes]:
        """Those that a device could have sent."""
        return [
            string
            for string in dict.fromkeys(strings)
            if string in to_bytes([kind.canonical(to_text(string)) for kind in self._kinds])
        ]
