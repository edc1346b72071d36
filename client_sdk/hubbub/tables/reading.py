"""Streams a user's file as rows of cells, however it was saved."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain, count, islice
from pathlib import Path
from typing import TextIO

from hubbub.errors import FileError
from hubbub.tables import layout
from hubbub.tables.layout import Layout, LayoutError, column_key

MAX_LINE_LENGTH = 1 << 20
# A header is looked for in this many lines.
_HEAD_LINES = 50
_BATCH = 1 << 14

# A line of a plain list, or a row of a table, as it was read. Equal rows have equal records.
Record = str | tuple[str, ...]


class Table:
    """The rows below a file's header. They can be read once."""

    def __init__(self, path: Path, shape: Layout, lines: Iterator[str]) -> None:
        self.path = path
        self.layout = shape
        self._lines = islice(lines, shape.skip, None)

    def column(self, *names: str) -> int | None:
        """The place of the first of these columns that the header has."""
        header = self.layout.header
        key = next((key for key in map(column_key, names) if key in header), None)
        if key is not None and header.count(key) > 1:
            raise self.error(self.layout.skip, f'two columns are named "{key}"; rename one')
        return None if key is None else header.index(key)

    def error(self, line: int, cause: str) -> FileError:
        return _error(self.path, line, cause)

    def batches(self) -> Iterator[tuple[int, Sequence[Record]]]:
        """Records in bulk, each batch with the number of its first line."""
        line = self.layout.skip + 1
        if self.layout.separator is None:
            while lines := list(islice(self._lines, _BATCH)):
                yield line, lines
                line += len(lines)
            return
        # Strict, or one stray quote would swallow every row after it.
        reader = layout.rows(self._lines, self.layout.separator, strict=True)
        while True:
            records: list[Record] = []
            try:
                records.extend(map(tuple, islice(reader, _BATCH)))
            except csv.Error as error:
                line += sum(map(_lines_in, records))
                raise self.error(line, f"check the quotes in this row ({error})") from None
            if not records:
                return
            yield line, records
            line = self.layout.skip + reader.line_num + 1

    def cells(self, record: Record) -> list[str]:
        """A record's cells, one for each column. Empty for an empty row or a repeated header."""
        header = self.layout.header
        if isinstance(record, str):
            cells = layout.split(record, None)
            return cells if cells[0] else []
        cells = [cell.strip() for cell in record]
        if not any(cells) or (
            self._may_be_header(cells) and tuple(map(column_key, cells)) == header
        ):
            return []
        if header and any(cells[len(header) :]):
            raise ValueError(
                f"{len(cells)} cells under a header of {len(header)}; put quotes around a value "
                f'that holds "{self.layout.separator}"'
            )
        return cells + [""] * (len(header) - len(cells))

    def _may_be_header(self, cells: list[str]) -> bool:
        header = self.layout.header
        return sum(map(bool, header)) > 1 and cells[-1][:1].casefold() == header[-1][:1]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that holds anything, with its line's number."""
        for first, records in self.batches():
            for record, line in zip(records, line_numbers(first, records), strict=False):
                try:
                    cells = self.cells(record)
                except ValueError as error:
                    raise self.error(line, str(error)) from None
                if cells:
                    yield line, cells


def line_numbers(first: int, records: Sequence[Record]) -> Iterator[int]:
    """The line on which each record of a batch starts, and then the next."""
    if isinstance(records[0], str) or "\n" not in "".join(map("".join, records)):
        return count(first)
    return accumulate(map(_lines_in, records), initial=first)


def _lines_in(record: Record) -> int:
    return 1 if isinstance(record, str) else 1 + "".join(record).count("\n")


@contextmanager
def open_table(path: Path, names: Sequence[str] = (), *, required: bool = False) -> Iterator[Table]:
    """Open a file whose header has a column of one of these `names`.

    Without such a header it is a plain list, or an error if one is `required`. With no `names` it
    is a table that has no header.
    """
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = chain.from_iterable(_line_batches(path, file))
            head = list(islice(lines, _HEAD_LINES))
            yield Table(path, _layout(path, head, names, required), chain(head, lines))
    except UnicodeDecodeError:
        raise FileError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise FileError(f"{error.filename}: {error.strerror}") from None


def _layout(path: Path, head: list[str], names: Sequence[str], required: bool) -> Layout:
    try:
        if not names:
            return Layout(layout.likely_separator(head))
        if found := layout.find_header(head, names, certain=required):
            return found
        if required and not "".join(head).strip():
            raise FileError(f"{path}: it is empty")
        if required:
            raise layout.missing_column(head, names[0])
        return layout.plain_list(head, names[0])
    except LayoutError as error:
        raise _error(path, error.line, str(error)) from None
    except csv.Error as error:
        raise FileError(f"{path}: {error}") from None


def _line_batches(path: Path, file: TextIO) -> Iterator[list[str]]:
    """Lines, read in pieces of bounded size so that an endless one is refused early."""
    line, unfinished = 1, ""
    for piece in iter(partial(file.read, MAX_LINE_LENGTH), ""):
        if "\0" in piece:
            raise FileError(f'{path}: not text; save it as "CSV UTF-8"')
        lines = io.StringIO(unfinished + piece).readlines()
        if len(lines[0]) > MAX_LINE_LENGTH:
            raise _error(path, line, f"longer than {MAX_LINE_LENGTH:,} characters")
        unfinished = "" if piece.endswith("\n") else lines.pop()
        yield lines
        line += len(lines)
    if unfinished:
        yield [unfinished]


def _error(path: Path, line: int, cause: str) -> FileError:
    return FileError(f"{path}, line {line}: {cause}")
