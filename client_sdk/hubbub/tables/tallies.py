"""Reads a data file as values and how many devices hold each."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hubbub.errors import FileError
from hubbub.kinds import Kind, Value
from hubbub.kinds.number import Number
from hubbub.tables.layout import column_key
from hubbub.tables.numerals import DECIMAL_MARKS, NumberColumn
from hubbub.tables.reading import Record, Table, line_numbers, open_table

# A tally is handed over once it has about this many distinct rows, which bounds memory.
_TALLY_ROWS = 1 << 16
_NOT_RECORDED = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTALS = {"total", "totals", "grandtotal", "sum"}


@dataclass
class Tally:
    """Devices by canonical value. None has those that recorded nothing, or nothing valid."""

    devices: Counter[Value | None] = field(default_factory=Counter)
    invalid: int = 0
    first_invalid_line: int | None = None


def read_tallies(
    path: Path,
    kind: Kind,
    *,
    column: str | None = None,
    fallback: str | None = None,
    decimal: str | None = None,
) -> Iterator[Tally]:
    """The file in parts of bounded size. A row is one device, or as many as its `count` says.

    Values come from `column`, or else from `value`, the kind's fields or `fallback`, or else the
    file is a plain list. `decimal` is "point" or "comma", for numbers that read both ways.
    """
    fields = list(getattr(kind, "fields", ()))
    names = [column] if column else ["value", *fields, *([fallback] if fallback else [])]
    valid = invalid = 0
    first_invalid_line = None
    with open_table(path, names, required=column is not None) as table:
        reader = _Reader(table, kind, _value_columns(table, names, fields), decimal)
        for records, lines, is_last in _distinct_records(table):
            tally = reader.tally(records, lines, is_last)
            valid += tally.devices.total() - tally.devices[None]
            invalid += tally.invalid
            first_invalid_line = first_invalid_line or tally.first_invalid_line
            yield tally
        if first_invalid_line and invalid > valid:
            cause = f"not a valid {kind.name}, like most of the file; is this the right column?"
            raise table.error(first_invalid_line, cause)


def read_tally(
    path: Path,
    kind: Kind,
    *,
    column: str | None = None,
    fallback: str | None = None,
    decimal: str | None = None,
) -> Counter[Value | None]:
    """The whole file at once. It must hold a value."""
    devices: Counter[Value | None] = Counter()
    for tally in read_tallies(path, kind, column=column, fallback=fallback, decimal=decimal):
        devices.update(tally.devices)
    if devices.total() == devices[None]:
        raise FileError(f"{path}: it holds no values")
    return devices


def _value_columns(table: Table, names: Sequence[str], fields: Sequence[str]) -> list[int]:
    place = table.column(*names) or 0
    places = [table.column(name) for name in fields]
    if place not in places:
        return [place]
    if None in places:
        raise table.error(table.layout.skip, f'no column is named "{fields[places.index(None)]}"')
    return [place for place in places if place is not None]


def _distinct_records(table: Table) -> Iterator[tuple[Counter[Record], dict[Record, int], bool]]:
    """How often each record occurs, where it first does, and whether these are the file's last.

    Python never loops over repeats.
    """
    counts: Counter[Record] = Counter()
    lines: dict[Record, int] = {}
    for line, records in table.batches():
        if len(counts) >= _TALLY_ROWS:
            yield counts, lines, False
            counts, lines = Counter(), {}
        counts.update(records)
        if len(counts) > len(lines):
            deque(map(lines.setdefault, records, line_numbers(line, records)), maxlen=0)
    if counts:
        yield counts, lines, True


class _Reader:
    def __init__(self, table: Table, kind: Kind, columns: list[int], decimal: str | None) -> None:
        self._table = table
        self._kind = kind
        self._columns = columns
        counted = table.column("count")
        self._count_column = None if counted in columns else counted
        mark = DECIMAL_MARKS[decimal] if decimal else None
        self._counts = NumberColumn(mark, 0, math.inf, whole=True)
        self._numbers = NumberColumn(mark, kind.min, kind.max) if isinstance(kind, Number) else None
        self._devices = 0

    def tally(self, records: Counter[Record], lines: dict[Record, int], is_last: bool) -> Tally:
        tally = Tally()
        rows = {}
        try:
            for record in records:
                if cells := self._table.cells(record):
                    rows[record] = cells
            if self._numbers:
                self._numbers.learn(cells[self._columns[0]] for cells in rows.values())
            if self._count_column is not None:
                self._counts.learn(cells[self._count_column] for cells in rows.values())
            final = next(reversed(rows), None) if is_last else None
            for record, cells in rows.items():
                if record is final and self._is_total(cells):
                    break
                devices = records[record] * self._count(cells)
                self._devices += devices
                raw = self._raw(cells)
                value = None if raw is None else self._kind.canonical(raw)
                tally.devices[value] += devices
                if value is None and raw is not None and not self._kind.ignores(raw):
                    tally.invalid += devices
                    tally.first_invalid_line = tally.first_invalid_line or lines[record]
        except ValueError as error:
            raise self._table.error(lines[record], str(error)) from None
        return tally

    def _is_total(self, cells: list[str]) -> bool:
        """A spreadsheet's closing row. Where "total" could be a value, its count must prove it."""
        if column_key(cells[0]).rstrip(":") not in _TOTALS:
            return False
        if 0 not in self._columns:
            return True
        return self._count_column is not None and self._count(cells) == self._devices

    def _raw(self, cells: list[str]) -> object:
        if len(self._columns) > 1:
            parts = [cells[place] for place in self._columns]
            return parts if all(parts) else None
        text = cells[self._columns[0]]
        if self._numbers:
            return None if text.lower() in _NOT_RECORDED else self._numbers.parse(text)
        return text or None

    def _count(self, cells: list[str]) -> int:
        if self._count_column is None:
            return 1
        try:
            count = self._counts.parse(cells[self._count_column])
        except ValueError as error:
            raise ValueError(f"count: {error}") from None
        if count < 0 or not count.is_integer():
            raise ValueError("count: use a whole number of devices, 0 or more")
        return int(count)
