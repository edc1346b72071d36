"""CSV in which text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence

Row = Mapping[str, object]

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def to_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> str:
    """`columns` gives the header, which otherwise comes from the first row."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    header = list(columns or (rows[0] if rows else ()))
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(column)) for column in header] for row in rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
