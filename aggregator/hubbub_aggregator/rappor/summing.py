"""Sums a file of Google's RAPPOR reports into bit counts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

import numpy as np

from hubbub.tables import Table, open_table
from hubbub.tables.reading import Record, line_numbers
from hubbub_aggregator.decoders.bit_counting import count_bits
from hubbub_aggregator.rappor.files import BitCounts
from hubbub_aggregator.rappor.numerals import read_number
from hubbub_aggregator.rappor.params import Params

Rows = Sequence[Sequence[str]]


def sum_reports(path: Path, params: Params) -> BitCounts:
    """Reads the columns `cohort` and `irr`, which are all that leaves a real device."""
    counts = np.zeros((params.cohorts, params.bits + 1), np.int64)
    with open_table(path, ["irr"], required=True) as table:
        summer = _Summer(table, params)
        for line, records in table.batches():
            counts += summer.sum_batch(line, records)
    return counts


class _Summer:
    def __init__(self, table: Table, params: Params) -> None:
        cohort, irr = table.column("cohort"), table.column("irr")
        if cohort is None or irr is None:
            raise table.error(table.layout.skip, 'no column is named "cohort"')
        self._table = table
        self._params = params
        self._cohort, self._irr = itemgetter(cohort), itemgetter(irr)

    def sum_batch(self, line: int, records: Sequence[Record]) -> BitCounts:
        """A batch as a program wrote it is summed whole. Any other is first tidied row by row."""
        if set(map(len, records)) == {len(self._table.layout.header)}:
            with suppress(ValueError):
                return self._sum(records)
        return self._sum(list(self._tidied(line, records)))

    def _tidied(self, first: int, records: Sequence[Record]) -> Iterator[list[str]]:
        for record, line in zip(records, line_numbers(first, records), strict=False):
            try:
                if cells := self._table.cells(record):
                    self._check([cells])
                    yield cells
            except ValueError as error:
                raise self._table.error(line, str(error)) from None

    def _check(self, rows: Rows) -> tuple[list[int], bytes]:
        """The rows' cohorts, and all their bits as the characters 0 and 1."""
        bits, cohorts = self._params.bits, self._params.cohorts
        names, strings = list(map(self._cohort, rows)), list(map(self._irr, rows))
        numbers = {name: int(read_number(name, "cohort", 0, cohorts - 1)) for name in set(names)}
        characters = "".join(strings).encode()
        if set(map(len, strings)) - {bits} or characters.translate(None, b"01"):
            raise ValueError(
                f"irr must be k = {bits} digits, each 0 or 1. A spreadsheet drops leading zeros "
                "unless the column is text"
            )
        return list(map(numbers.__getitem__, names)), characters

    def _sum(self, rows: Rows) -> BitCounts:
        numbers, characters = self._check(rows)
        bits, cohorts = self._params.bits, np.array(numbers, np.intp)
        digits = np.frombuffer(characters, np.uint8).reshape(len(rows), bits) & 1
        # A string starts with its highest bit.
        vectors = np.packbits(digits[:, ::-1], axis=1, bitorder="little")
        sizes = np.bincount(cohorts, minlength=self._params.cohorts)
        ones = count_bits(vectors, np.argsort(cohorts), sizes)[:, :bits]
        return np.column_stack([sizes, ones])
