"""Solves the Sequence Fragment Puzzle: joins the common fragments that share a tag."""

import numpy as np

from hubbub.randomizers.sfp import ROWS_PER_POSITION
from hubbub.randomizers.tree_code import TAGS, spell
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.sfp import SfpDecoder

# A fragment is common from this many standard deviations.
_COMMON_Z = 3.5
# Evidence is capped, so that a collision in one row makes no fragment.
_CAP = 4.0
_FRAGMENTS_A_TAG = 8
_UNFINISHED_A_TAG = 32


def solve(decoder: SfpDecoder, counters: Counters, allowed: bytes) -> list[bytes]:
    """Strings of the `allowed` bytes whose fragments are all common, and whose tag is theirs."""
    randomizer, code = decoder.randomizer.fragment, decoder.whole.code
    counts = decoder.fragments(counters).counts
    counts -= np.median(counts, axis=1, keepdims=True)
    unit = max(float(np.quantile(np.abs(counts), 0.68)), 0.5)
    evidence = (counts / unit).clip(-_CAP, _CAP).astype(np.float32)
    letters = np.frombuffer(allowed, np.uint8).astype(np.int64)
    pairs = np.append(np.add.outer(letters << 8, np.append(letters, 0)), 0)

    def common(tag: int, position: int) -> list[tuple[float, bytes]]:
        rows = position * ROWS_PER_POSITION + np.arange(ROWS_PER_POSITION)[:, None]
        buckets = randomizer.buckets(np.array(tag), pairs, rows) + rows * evidence.shape[1]
        z = evidence.take(buckets).sum(axis=0) / ROWS_PER_POSITION**0.5
        passing = np.flatnonzero(z > _COMMON_Z)
        best = passing[np.argsort(-z[passing])][:_FRAGMENTS_A_TAG]
        return [(float(z[place]), int(pairs[place]).to_bytes(2)) for place in best]

    solutions = []
    for tag in range(TAGS):
        unfinished, finished = [(np.inf, b"")], []
        for position in range(randomizer.positions):
            fragments = common(tag, position)
            # The fragments of one string are about equally common, so the weakest one ranks it.
            joined = [(min(z, weakest), s + f) for weakest, s in unfinished for z, f in fragments]
            finished += [s.rstrip(b"\0") for _, s in joined if not s[-1]]
            unfinished = sorted((j for j in joined if j[1][-1]), reverse=True)[:_UNFINISHED_A_TAG]
            if not unfinished or unfinished[0][0] < _COMMON_Z + position / 8:
                break
        finished = [string for string in finished if 0 < len(string) <= code.longest]
        _, tags = code.sums_and_tags(*spell(finished))
        solutions += [string for string, own in zip(finished, tags, strict=True) if own == tag]
    return solutions
