"""Beam search through the tree code: follow the prefixes that the reports and the prior favour.

A prefix's score is its log posterior odds: the log prior, plus a log-likelihood ratio for each
level so far. No level is thresholded alone. The search only proposes: the test comes later.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers.tree_code import TAGS, TreeCode
from hubbub_aggregator.decoders.levels import MOST_FITTED
from hubbub_aggregator.discovery.hearing import Hearing
from hubbub_aggregator.discovery.prior import IMPOSSIBLE, STEPS_PER_NAT, Prior

# A prefix cannot be more than certain. Without a ceiling, the near misses of one very common
# string would fill the beam.
_CERTAIN = 0.0
# The cut is chosen on about this many prefixes.
_SAMPLE = 1024


class _Prefixes(NamedTuple):
    scores: NDArray[np.float32]
    sums: NDArray[np.uint64]
    tags: NDArray[np.uint8]
    lengths: NDArray[np.intp]
    states: NDArray[np.intp]
    nodes: NDArray[np.intp]

    def take(self, which: NDArray[np.intp] | slice) -> "_Prefixes":
        return _Prefixes(*(column[which] for column in self))  # type: ignore[arg-type]


class _Trie:
    """Remembers how each prefix was reached. The first nodes are the roots."""

    def __init__(self, roots: int) -> None:
        self._roots = self._size = roots
        self._parents = [np.arange(roots, dtype=np.int32)]
        self._bytes = [np.zeros(roots, np.uint8)]

    def add(self, parents: NDArray[np.intp], last_bytes: NDArray[np.uint8]) -> NDArray[np.intp]:
        self._parents.append(parents.astype(np.int32))
        self._bytes.append(last_bytes)
        self._size += len(parents)
        return np.arange(self._size - len(parents), self._size)

    def spell(self, nodes: NDArray[np.intp], lengths: NDArray[np.intp]) -> list[bytes]:
        parents, last_bytes = np.concatenate(self._parents), np.concatenate(self._bytes)
        backwards = np.zeros((len(nodes), lengths.max(initial=0)), np.uint8)
        for column in backwards.T:
            column[:] = last_bytes[nodes]
            nodes = parents[nodes].astype(np.intp)
        return [
            row[:length][::-1].tobytes() for row, length in zip(backwards, lengths, strict=True)
        ]


def search(hearing: Hearing, prior: Prior, width: int) -> list[bytes]:
    """The likeliest strings, among those that the known ones leave unexplained."""
    code = hearing.code
    lengths, tags = np.divmod(np.arange(TAGS, (code.longest + 1) * TAGS), TAGS)
    every_length = np.arange(code.longest + 1)
    length_odds = (every_length + 8.0) ** -2
    beam = _Prefixes(
        np.log(length_odds[lengths] / length_odds[1:].sum() / TAGS).astype(np.float32),
        code.length_keys[lengths],
        tags.astype(np.uint8),
        lengths,
        np.full(len(lengths), prior.start),
        np.arange(len(lengths)),
    )
    trie = _Trie(len(lengths))
    # Listen for strings that are just common enough to be found, which longer ones must be more.
    slopes, offsets = hearing.luck.likelihood_ratio(6 + 2.5 * np.minimum(every_length, 64))
    slopes, offsets = slopes.astype(np.float32), (offsets / code.levels).astype(np.float32)

    covered = np.zeros_like(every_length)
    for level, wanted_bytes in enumerate(code.covered):
        if wanted_bytes.any():
            beam = _advance(beam, covered, wanted_bytes, code, prior, trie, width)
            covered = wanted_bytes
        evidence = sum(
            table[level].take(code.places(beam.sums, beam.tags, level, table.shape[1] // TAGS))
            for table in hearing.unexplained
        )
        scores = beam.scores
        scores += slopes[beam.lengths] * evidence - offsets[beam.lengths]
        np.minimum(scores, _CERTAIN, out=scores)

    best = beam.take(np.argsort(-beam.scores, kind="stable")[:MOST_FITTED])
    best = best.take(np.flatnonzero(best.scores > -12))
    return trie.spell(best.nodes, best.lengths)


def _advance(
    beam: _Prefixes,
    covered: NDArray[np.intp],
    wanted_bytes: NDArray[np.intp],
    code: TreeCode,
    prior: Prior,
    trie: _Trie,
    width: int,
) -> _Prefixes:
    """Lengthen each prefix to the bytes that the next level covers, keeping about `width`."""
    done = []
    while len(beam.scores):
        growing = (covered < wanted_bytes)[beam.lengths]
        cut = _cut(beam, growing, prior, width)
        kept = beam.scores >= cut
        done.append(beam.take(np.flatnonzero(kept & ~growing)))
        beam = _children(beam.take(np.flatnonzero(kept & growing)), cut, covered, code, prior, trie)
        covered = covered + 1
        if not (covered < wanted_bytes)[beam.lengths].any():
            break
    return _Prefixes(*(np.concatenate(columns) for columns in zip(*done, beam, strict=True)))


def _child_counts(beam: _Prefixes, cut: float, prior: Prior) -> NDArray[np.uint8]:
    """How many children of each prefix, which must itself make the cut, would make it."""
    budgets = np.minimum((beam.scores - cut) * STEPS_PER_NAT, IMPOSSIBLE).astype(np.intp)
    return prior.affordable.ravel()[beam.states * 256 + budgets]


def _cut(beam: _Prefixes, growing: NDArray[np.bool_], prior: Prior, width: int) -> float:
    """The score that leaves about `width` prefixes once the growing ones have branched."""
    stride = len(growing) // _SAMPLE + 1
    sample, grows = beam.take(slice(None, None, stride)), growing[::stride]
    low, high = -40.0, _CERTAIN
    for _ in range(8):
        cut = (low + high) / 2
        kept = sample.scores >= cut
        branching = sample.take(np.flatnonzero(kept & grows))
        size = np.count_nonzero(kept & ~grows) + int(_child_counts(branching, cut, prior).sum())
        low, high = (cut, high) if size * stride > width else (low, cut)
    return high


def _children(
    parents: _Prefixes,
    cut: float,
    covered: NDArray[np.intp],
    code: TreeCode,
    prior: Prior,
    trie: _Trie,
) -> _Prefixes:
    counts = _child_counts(parents, cut, prior).astype(np.intp)
    which = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
    scores, sums, tags, lengths, states, nodes = parents.take(which)
    next_bytes = prior.cheapest_first.ravel()[states * 256 + ranks]
    edges = states * 256 + next_bytes
    scores -= prior.costs.ravel()[edges] * np.float32(1 / STEPS_PER_NAT)
    positions = covered[lengths]
    sums += code.byte_keys.take(positions * 256 + next_bytes)
    states = prior.targets.ravel()[edges].astype(np.intp)

    # A finished string must have the tag that its root supposed. If so, that was no guess.
    ended = np.flatnonzero(positions + 1 == lengths)
    if len(ended):
        scores[ended] += np.where(
            code.tags(sums[ended]) == tags[ended],
            np.log(TAGS) + 1.5 - prior.stop_costs[states[ended]] / STEPS_PER_NAT,
            -np.inf,
        )
    return _Prefixes(scores, sums, tags, lengths, states, trie.add(nodes, next_bytes))
