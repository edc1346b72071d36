"""Google's counts, map and results files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub.errors import FileError
from hubbub.tables import Table, open_table, to_csv
from hubbub_aggregator.decoders.frequency import Indices
from hubbub_aggregator.frequencies import FrequencyEstimates
from hubbub_aggregator.frequencies.listing import SHARE_DECIMALS
from hubbub_aggregator.rappor.bloom import check_list_length
from hubbub_aggregator.rappor.numerals import read_number
from hubbub_aggregator.rappor.params import Params

# A row for each cohort: its number of reports, then how many had each bit set, from bit 0 up.
BitCounts = NDArray[np.int64]

# Floats hold every whole number up to here, and sums over the cohorts stay within 64 bits.
MAX_COUNT = 10**12
RESULT_COLUMNS = (
    "string",
    "estimate",
    "std_error",
    "proportion",
    "prop_std_error",
    "prop_low_95",
    "prop_high_95",
)


def read_counts(path: Path, params: Params) -> BitCounts:
    rows: list[BitCounts] = []
    with open_table(path) as table:
        for line, cells in _rows_of_numbers(table, params.bits + 1, "k + 1"):
            row = _whole_numbers(table, line, cells)
            if row[1:].max() > row[0]:
                cause = "a bit is counted more often than the first cell, the cohort's reports"
                raise table.error(line, cause)
            if len(rows) == params.cohorts:
                raise table.error(line, f"more rows than the m = {params.cohorts} cohorts")
            rows.append(row)
    if len(rows) < params.cohorts:
        raise FileError(f"{path}: {len(rows)} rows of counts for m = {params.cohorts} cohorts")
    return np.array(rows)


def counts_csv(counts: BitCounts) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in counts.tolist())


def read_map(path: Path, params: Params) -> tuple[list[str], Indices]:
    """The candidates and their cells. The file has cohort·k + bit + 1 for each cohort and hash."""
    cells_of: dict[str, BitCounts] = {}
    with open_table(path) as table:
        width = params.cohorts * params.hashes
        for line, (value, *cells) in _rows_of_numbers(table, width + 1, "m × h + 1"):
            check_list_length(len(cells_of) + 1, params.cohorts, params.hashes)
            row = _whole_numbers(table, line, cells, first=2) - 1
            if (row // params.bits != np.arange(width) // params.hashes).any():
                cause = f"a bit lies outside its cohort; was the map made with k = {params.bits}?"
                raise table.error(line, cause)
            if (cells_of.setdefault(value, row) != row).any():
                raise table.error(line, "this candidate has other bits in an earlier row")
    if not cells_of:
        raise FileError(f"{path}: it holds no candidates")
    return list(cells_of), np.array(list(cells_of.values()), np.intp)


def results_csv(estimates: FrequencyEstimates) -> str:
    """The significant values, in the columns that Google's decoder writes."""
    rows = [
        (
            row.value,
            round(row.count),
            round(row.stderr),
            row.share,
            round(row.stderr / estimates.reports, SHARE_DECIMALS),
            row.share_low,
            row.share_high,
        )
        for row in estimates.estimates
        if row.significant
    ]
    return to_csv([dict(zip(RESULT_COLUMNS, row, strict=True)) for row in rows], RESULT_COLUMNS)


def _rows_of_numbers(table: Table, width: int, formula: str) -> Iterator[tuple[int, list[str]]]:
    """Rows of `width` cells, below any title or header. These files need neither."""
    started = False
    for line, cells in table.rows():
        while not cells[-1]:
            cells.pop()
        started = started or sum(cell[:1].isdigit() for cell in cells) >= max(1, len(cells) / 2)
        if started:
            if len(cells) != width:
                cause = f"the parameters call for {formula} = {width:,} cells, not {len(cells):,}"
                raise table.error(line, cause)
            yield line, cells


def _whole_numbers(table: Table, line: int, cells: Sequence[str], first: int = 1) -> BitCounts:
    """`first` is the place of the first of these cells in its row."""
    digits = "".join(cells)
    if all(cells) and digits.isascii() and digits.isdigit():
        numbers = np.array(cells, np.float64)
        if numbers.max() <= MAX_COUNT:
            return numbers.astype(np.int64)
    try:
        places = enumerate(cells, first)
        return np.array([read_number(text, f"cell {n}", 0, MAX_COUNT) for n, text in places], int)
    except ValueError as error:
        raise table.error(line, str(error)) from None
