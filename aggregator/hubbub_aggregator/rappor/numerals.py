"""The numbers in RAPPOR's files, however a spreadsheet wrote them."""

import math

from hubbub.tables.numerals import NumberColumn


def read_number(text: str, name: str, low: int, high: int, *, whole: bool = True) -> float:
    """Raises ValueError, which says what `name` must be."""
    column = NumberColumn(None, low, high, whole=whole)
    column.learn([text])
    try:
        number = column.parse(text)
    except ValueError:
        number = math.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        raise ValueError(f"{name} must be a {'whole ' * whole}number from {low} to {high:,}")
    return number
