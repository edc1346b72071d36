"""Finds envelopes whose id came earlier in a file, in bounded memory."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.files.lines import Bytes

_ENTRY = np.dtype([("high", "<u8"), ("low", "<u8"), ("offset", "<i8")])


class Repeats:
    """Spreads ids over files in `folder`, such that equal ids meet and each file is small."""

    def __init__(self, folder: Path, parts: int) -> None:
        self._paths = [folder / str(part) for part in range(parts)]

    def add(self, ids: Bytes, offsets: NDArray[np.int64]) -> None:
        entries = np.empty(len(ids), _ENTRY)
        entries["high"], entries["low"] = ids.view("<u8").T
        entries["offset"] = offsets
        parts = ((_mixed(entries) >> 32) % len(self._paths)).astype(np.uint16)
        ends = np.cumsum(np.bincount(parts, minlength=len(self._paths)))
        pieces = np.split(entries.take(np.argsort(parts, kind="stable")), ends[:-1])
        for path, piece in zip(self._paths, pieces, strict=True):
            with path.open("ab") as file:
                file.write(piece.data)

    def offsets(self) -> NDArray[np.int64]:
        """Where the second and later envelopes of each id start, in order."""
        found = [np.empty(0, np.int64)]
        for path in filter(Path.exists, self._paths):
            entries = np.fromfile(path, _ENTRY)
            # Sorting one word is quick, and in most files shows that nothing repeats.
            mixed = np.sort(_mixed(entries))
            if (mixed[1:] == mixed[:-1]).any():
                entries = entries[np.lexsort([entries[name] for name in ("offset", "low", "high")])]
                ids = entries[["high", "low"]]
                found.append(entries["offset"][1:][ids[1:] == ids[:-1]])
        return np.sort(np.concatenate(found))


def _mixed(entries: NDArray[np.void]) -> NDArray[np.uint64]:
    """One word that is spread evenly even for ids that merely count up."""
    mixed: NDArray[np.uint64] = entries["high"] ^ entries["low"]
    mixed ^= mixed >> 32
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed
