"""Numbers as spreadsheets of any country write them."""

import re
from collections.abc import Iterable

DECIMAL_MARKS = {"point": ".", "comma": ","}

_OTHER_MARK = {".": ",", ",": "."}
# Spaces and apostrophes only ever group digits.
_TIDY = str.maketrans({"−": "-", "．": ".", "，": ",", **dict.fromkeys(" \u00a0\u202f\u2009'’")})
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{other}]\d{{2,3}})*[{other}]\d{{3}})([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}


def parse_number(text: str, mark: str = ".") -> float:
    """Read a number whose decimal mark is known. The other mark may group thousands."""
    if text.replace(mark, "", 1).isdecimal():
        return float(text.replace(mark, "."))
    tidy = text.translate(_TIDY)
    if not _SPELLINGS[mark].fullmatch(tidy) or not re.search(r"^[^eE]*\d", tidy):
        marked = _SPELLINGS[_OTHER_MARK[mark]].fullmatch(tidy) and _OTHER_MARK[mark] in tidy
        raise ValueError("not a number" + (f' with "{mark}" as its decimal mark' if marked else ""))
    return float(tidy.replace(_OTHER_MARK[mark], "").replace(mark, "."))


def find_decimal_mark(texts: Iterable[str]) -> tuple[str | None, list[str]]:
    """The mark that one of the texts proves, or else None and those that read both ways."""
    ambiguous = []
    for text in texts:
        if "." not in text and "," not in text:
            continue
        tidy = text.translate(_TIDY)
        if _AMBIGUOUS.fullmatch(tidy):
            ambiguous.append(text)
        elif fitting := [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(tidy)]:
            return fitting[0], []
    return None, ambiguous


class NumberColumn:
    """Reads one column's numbers, all with the same decimal mark."""

    def __init__(self, mark: str | None, low: float, high: float, *, whole: bool = False) -> None:
        self.mark = mark
        self._low, self._high, self._whole = low, high, whole
        self._undecided = False

    def learn(self, texts: Iterable[str]) -> None:
        """Settle the mark from these cells: by proof, or because only one reading makes sense."""
        if self.mark is not None:
            return
        self.mark, ambiguous = find_decimal_mark(texts)
        sensible = [mark for mark in ".," if all(self._fits(text, mark) for text in ambiguous)]
        if len(sensible) == 1:
            self.mark = sensible[0]
        self._undecided = self.mark is None and bool(ambiguous)

    def parse(self, text: str) -> float:
        if self._undecided and _AMBIGUOUS.fullmatch(text.translate(_TIDY)):
            raise ValueError(
                "the mark in this number could be decimal or group thousands; "
                "pass --decimal point or --decimal comma, or save the file without grouping"
            )
        return parse_number(text, self.mark or ".")

    def _fits(self, text: str, mark: str) -> bool:
        number = parse_number(text, mark)
        return self._low <= number <= self._high and (number.is_integer() or not self._whole)
