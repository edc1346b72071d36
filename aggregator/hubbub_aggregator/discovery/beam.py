"""Beam search through the tree code: follow the prefixes that the reports and the prior favour.

A prefix's score is its log posterior odds: the log prior, plus a log-likelihood ratio for each
level so far. No level is thresholded alone. The search only proposes: the test comes later.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.tree_code import TAGS, Sums, Tags
from hubbub_aggregator.decoders.frequency import Indices
from hubbub_aggregator.decoders.levels import MOST_FITTED
from hubbub_aggregator.discovery.hearing import Hearing
from hubbub_aggregator.discovery.prior import IMPOSSIBLE, STEPS_PER_NAT, Prior, States

_HOPELESS = -40.0
# No string with a lower score could pass the test.
_WORTH_TESTING = -12.0
# The cut is chosen on about this many prefixes.
_SAMPLE = 512
# The search listens for strings that are just common enough to be found. Their evidence, in nats:
_SURPRISE, _SURPRISE_A_BYTE, _MOST_SURPRISE = 6.0, 3.0, 160.0


class _Prefixes(NamedTuple):
    scores: NDArray[np.float32]
    sums: Sums
    tags: Tags
    lengths: NDArray[np.int16]
    states: States
    # Their places in the trie.
    nodes: NDArray[np.int32]

    def take(self, which: Indices) -> "_Prefixes":
        return _Prefixes._make(column.take(which) for column in self)


class _Trie:
    """Remembers how each prefix was reached. Node 0 is the empty one."""

    def __init__(self) -> None:
        self._size = 1
        self._parents = [np.zeros(1, np.int32)]
        self._bytes = [np.zeros(1, np.uint8)]

    def add(self, parents: NDArray[np.int32], last_bytes: NDArray[np.uint8]) -> NDArray[np.int32]:
        self._parents.append(parents)
        self._bytes.append(last_bytes)
        self._size += len(parents)
        return np.arange(self._size - len(parents), self._size, dtype=np.int32)

    def spell(self, nodes: NDArray[np.int32], longest: int) -> list[bytes]:
        parents, last_bytes = np.concatenate(self._parents), np.concatenate(self._bytes)
        spelled = np.zeros((len(nodes), longest), np.uint8)
        for column in spelled.T[::-1]:
            column[:] = last_bytes[nodes]
            nodes = parents[nodes]
        return [row.tobytes().lstrip(b"\0") for row in spelled]


class Beam:
    """One search that keeps about `width` prefixes, for strings that no known one explains.

    No score passes `ceiling`. A high one lets a very common string save up for a stretch that the
    prior finds unlikely, but its near misses then crowd out rarer strings.
    """

    def __init__(self, hearing: Hearing, prior: Prior, width: int, ceiling: float) -> None:
        self._ceiling = ceiling
        self._hearing, self._code, self._prior, self._width = hearing, hearing.code, prior, width
        self._trie = _Trie()
        self._lengths = np.arange(self._code.longest + 1)

    def search(self) -> list[bytes]:
        """The likeliest strings first."""
        code = self._code
        surprises = np.minimum(_SURPRISE + _SURPRISE_A_BYTE * self._lengths, _MOST_SURPRISE)
        slopes, offsets = self._hearing.luck.likelihood_ratio(surprises)
        slopes, offsets = slopes.astype(np.float32), (offsets / code.levels).astype(np.float32)

        beam, covered = self._roots(), code.covered[0]
        for level, wanted in enumerate(code.covered):
            if (covered < wanted).any():
                beam, covered = self._advance(beam, covered, wanted), wanted
            first, *others = (
                table[level].take(code.places(beam.sums, beam.tags, level, table.shape[1] // TAGS))
                for table in self._hearing.unexplained
            )
            scores, lengths = beam.scores, beam.lengths.astype(np.intp)
            scores += slopes.take(lengths) * sum(others, first) - offsets.take(lengths)
            np.minimum(scores, self._ceiling, out=scores)

        hopeful = np.flatnonzero(beam.scores > _WORTH_TESTING)
        best = beam.take(hopeful[np.argsort(-beam.scores[hopeful], kind="stable")][:MOST_FITTED])
        nodes = self._trie.add(best.nodes, code.mask(best.sums) ^ best.tags)
        return self._trie.spell(nodes, int(best.lengths.max(initial=0)))

    def _roots(self) -> _Prefixes:
        lengths, tags = np.divmod(np.arange(TAGS, (self._code.longest + 1) * TAGS), TAGS)
        states = np.full(len(lengths), self._prior.start, np.uint16)
        roots = _Prefixes(
            self._prior.outlook(states, lengths) - np.float32(np.log(TAGS)),
            self._code.length_keys[lengths],
            tags.astype(np.uint8),
            lengths.astype(np.int16),
            states,
            np.zeros(len(lengths), np.int32),
        )
        self._finish(roots, np.flatnonzero(lengths == 1))
        return roots

    def _advance(self, beam: _Prefixes, covered: Indices, wanted: Indices) -> _Prefixes:
        """Lengthen each prefix to the bytes that the next level covers, and drop the worst."""
        done = []
        while len(beam.scores) and (growing := (covered < wanted).take(beam.lengths)).any():
            cut = self._cut(beam, growing)
            kept = beam.scores >= cut
            done.append(beam.take(np.flatnonzero(kept & ~growing)))
            beam = self._children(beam.take(np.flatnonzero(kept & growing)), cut, covered)
            covered = covered + 1
        return _Prefixes._make(map(np.concatenate, zip(*done, beam, strict=True)))

    def _child_counts(
        self, scores: NDArray[np.float32], states: States, cuts: NDArray[np.float32]
    ) -> NDArray[np.uint8]:
        """How many children of each prefix would make the cut. The arguments broadcast."""
        budgets = ((scores - cuts) * STEPS_PER_NAT).clip(0, IMPOSSIBLE).astype(np.intp)
        return self._prior.affordable.take(states.astype(np.intp) * 256 + budgets)

    def _cut(self, beam: _Prefixes, growing: NDArray[np.bool_]) -> NDArray[np.float32]:
        """The score that leaves about `width` prefixes once the growing ones have branched."""
        stride = len(growing) // _SAMPLE + 1
        scores, states, grows = beam.scores[::stride], beam.states[::stride], growing[::stride]
        cut = np.array(self._ceiling, np.float32)
        for span in (_HOPELESS, _HOPELESS / 16):
            cuts = cut + np.arange(16, dtype=np.float32)[:, None] * np.float32(span / 16)
            sizes = np.count_nonzero(scores[~grows] >= cuts, axis=1)
            sizes += self._child_counts(scores[grows], states[grows], cuts).sum(1, dtype=np.intp)
            cut = cuts[np.count_nonzero(sizes[1:] * stride <= self._width)]
        return cut

    def _children(
        self, parents: _Prefixes, cut: NDArray[np.float32], covered: Indices
    ) -> _Prefixes:
        prior = self._prior
        counts = self._child_counts(parents.scores, parents.states, cut).astype(np.intp)
        which = np.repeat(np.arange(len(counts)), counts)
        rows = parents.states.astype(np.intp) * 256
        positions = covered.take(parents.lengths)
        left = parents.lengths - positions
        scores = (parents.scores - prior.outlook(parents.states, left)).take(which)

        ranks = np.arange(len(which)) + (rows + counts - np.cumsum(counts)).take(which)
        next_bytes = prior.cheapest_first.take(ranks)
        edges, left = rows.take(which) + next_bytes, left.take(which) - 1
        states = prior.targets.take(edges)
        scores += prior.outlook(states, left) - prior.costs.take(edges) / np.float32(STEPS_PER_NAT)
        children = _Prefixes(
            scores,
            parents.sums.take(which)
            + self._code.byte_keys.take((positions * 256).take(which) + next_bytes),
            parents.tags.take(which),
            parents.lengths.take(which),
            states,
            self._trie.add(parents.nodes.take(which), next_bytes),
        )
        self._finish(children, np.flatnonzero(left == 1))
        return children

    def _finish(self, prefixes: _Prefixes, which: Indices) -> None:
        """These lack only the last byte, which follows from the tag. So the tag was no guess."""
        prior, states = self._prior, prefixes.states.take(which)
        last_bytes = self._code.mask(prefixes.sums.take(which)) ^ prefixes.tags.take(which)
        edges = states.astype(np.intp) * 256 + last_bytes
        prefixes.scores[which] += (
            np.float32(np.log(TAGS))
            - prior.outlook(states, 1)
            - prior.costs.take(edges) / np.float32(STEPS_PER_NAT)
            + prior.outlook(prior.targets.take(edges), 0)
        )
