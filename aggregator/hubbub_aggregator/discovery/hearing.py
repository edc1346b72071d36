"""All the reports that share a tree code, heard together with some strings already known."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hubbub.randomizers import Codes
from hubbub.randomizers.tree_code import TreeCode
from hubbub_aggregator.decoders.levels import Evidence, Fit, Table
from hubbub_aggregator.decoders.luck import Luck


class Hearing:
    """There is a table for each tier and plan edit. Each weighs as much as it can tell."""

    def __init__(self, code: TreeCode, tables: Sequence[Table], known: Sequence[bytes]) -> None:
        self.code, self.known = code, known
        self._tables = tables
        self._fits = [Fit(table, self._paths(table, known)) for table in tables]
        signals = np.array([t.reports / f.unit for t, f in zip(tables, self._fits, strict=True)])
        self._weights: list[float] = (signals / np.linalg.norm(signals)).tolist()
        self.luck = Luck(self._fits, self._weights)

    @cached_property
    def unexplained(self) -> list[Evidence]:
        """Tables of evidence by level and place, to be added up."""
        return [fit.evidence * w for fit, w in zip(self._fits, self._weights, strict=True)]

    @property
    def is_loud(self) -> bool:
        """Whether enough buckets are still overfull for a very common string to be among them."""
        overfull = (np.count_nonzero(fit.evidence > 0.9 * fit.cap) for fit in self._fits)
        return any(count >= self.code.levels / 2 for count in overfull)

    def evidence(self, proposed: Sequence[bytes]) -> Evidence:
        """[string, level], for the known strings and then the proposed ones."""
        parts: list[Evidence] = [
            weight * np.vstack([fit.known_evidence, fit.evidence_for(self._paths(table, proposed))])
            for table, fit, weight in zip(self._tables, self._fits, self._weights, strict=True)
        ]
        return sum(parts[1:], parts[0])

    def _paths(self, table: Table, strings: Sequence[bytes]) -> Codes:
        return self.code.paths(strings, table.counts.shape[1])
