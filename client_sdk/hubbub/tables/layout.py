"""Finds a file's separator and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = (",", ";", "\t", "|")
# In a one-column file, a header's name further down than this is just one of the values.
_TITLE_LINES = 4
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")


class LayoutError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Layout:
    # None in a plain list, where a whole line is one value.
    separator: str | None
    # The header's cells, as `column_key` spells them. Empty in a file without a header.
    header: tuple[str, ...] = ()
    # How many lines come before the data.
    skip: int = 0


def column_key(name: str) -> str:
    """Headers match whatever their case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def split(line: str, separator: str | None) -> list[str]:
    """One line's cells, without the spaces around them."""
    if separator is not None:
        return [cell.strip() for cell in next(rows([line], separator), [])]
    text = line.strip()
    # Spreadsheets quote a value that holds a separator. Any other quote belongs to the value.
    if len(text) > 1 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('""', ""):
        return [text[1:-1].replace('""', '"').strip()]
    return [text]


def rows(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_header(head: Sequence[str], names: Sequence[str], *, certain: bool) -> Layout | None:
    """The first line with a column of one of these names. `certain`: the file must have one."""
    keys = {column_key(name) for name in names}
    for number, line in enumerate(head, 1):
        for separator in (*(each for each in SEPARATORS if each in line), None):
            header = tuple(map(column_key, split(line, separator)))
            if keys.isdisjoint(header) or not _heads_the_rest(head[number:], header, separator):
                continue
            if len(header) > 1:
                return Layout(separator, header, number)
            if certain or _is_lone_header(head, number):
                return Layout(None, header, number)
    return None


def _heads_the_rest(rest: Sequence[str], header: Sequence[str], separator: str | None) -> bool:
    """A title such as "Steps, by day" names a column too, but the lines below do not fit it."""
    below = [line for line in rest if line.strip()]
    if separator is None or not below:
        return likely_separator(below) is None or _is_numbers(below)
    if sum(map(bool, header)) == 1 and any(sum(map(bool, split(b, separator))) > 1 for b in below):
        return False
    return any(separator in line for line in below)


def _is_lone_header(head: Sequence[str], number: int) -> bool:
    above = [line for line in head[: number - 1] if line.strip()]
    if len(above) > _TITLE_LINES:
        return False
    if above and head[number - 2].strip():
        raise LayoutError(
            number,
            f'"{head[number - 1].strip()}" could be a header or a value. If it is the header, put '
            'an empty line above it; if a value, start the file with the header "value"',
        )
    return True


def likely_separator(lines: Sequence[str]) -> str | None:
    """The separator that cuts most lines into the same number of cells, if there is one."""
    filled = [line for line in lines if line.strip()]
    best, most = None, 0.6 * len(filled)
    # From the rarest in text: a semicolon file is full of decimal commas.
    for separator in ("\t", ";", ","):
        widths = Counter(len(split(line, separator)) for line in filled if separator in line)
        del widths[1]
        if max(widths.values(), default=0) > most:
            best, most = separator, max(widths.values())
    return best


def plain_list(head: Sequence[str], column: str) -> Layout:
    """A file without a header, unless it looks like a table whose column we cannot choose."""
    separator = likely_separator(head)
    filled = [line for line in head if line.strip()]
    if separator is None or len(filled) < 2 or _is_numbers(filled):
        return Layout(None)
    if all(not any(split(line, separator)[1:]) for line in filled):
        return Layout(separator)
    raise missing_column(head, column)


def missing_column(head: Sequence[str], column: str) -> LayoutError:
    separator = likely_separator(head)
    table = [[cell for cell in split(line, separator) if cell] for line in head]
    number, cells = max(enumerate(table, 1), key=lambda row: len(row[1]), default=(1, []))
    return LayoutError(
        number,
        f'no column is named "{column}" among: {", ".join(cell[:40] for cell in cells[:20])}. '
        f'Name one "{column}", or choose one with --column where the command has it',
    )


def _is_numbers(lines: Sequence[str]) -> bool:
    """Whether each line is one number, so that its comma is a decimal mark."""
    return all(_NUMBER.fullmatch(line.strip()) for line in lines)
