"""Files that list values: a plain list, or a table with a `value` column."""

from itertools import islice
from pathlib import Path

from hubbub.errors import FileError
from hubbub.kinds import Kind
from hubbub.tables.reading import open_table

# Scoring keeps every value, and a few numbers for each, in memory.
MAX_LISTED = 5_000_000


def read_list(path: Path) -> list[str]:
    with open_table(path, ["value"]) as table:
        column = table.column("value") or 0
        values = [cells[column] for _, cells in islice(table.rows(), MAX_LISTED + 1)]
    if len(values) > MAX_LISTED:
        raise FileError(f"{path}: more than {MAX_LISTED:,} values; split the list")
    return [value for value in values if value]


def read_labels(path: Path, kind: Kind) -> list[str]:
    """The file's distinct values in their canonical form, in the file's order."""
    return [label for label in dict.fromkeys(map(kind.canonical, read_list(path))) if label]
