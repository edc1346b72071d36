"""The parameters of a collection made with Google's RAPPOR, and the file that holds them."""

import math
from dataclasses import dataclass
from pathlib import Path

from hubbub.errors import FileError
from hubbub.tables import open_table
from hubbub_aggregator.decoders.frequency import Support
from hubbub_aggregator.rappor.numerals import read_number

# Cohorts × bits. Google's examples have 2,048.
MAX_CELLS = 1 << 20


@dataclass(frozen=True)
class Params:
    bits: int
    hashes: int
    cohorts: int
    p: float
    q: float
    f: float

    def __post_init__(self) -> None:
        if self.bits * self.cohorts > MAX_CELLS:
            raise ValueError(f"k × m may be at most {MAX_CELLS:,}")
        if self.f == 1 or self.p >= self.q:
            raise ValueError("f must be below 1, and p below q, or a set bit leaves no trace")
        if not (0 < self.support.own < 1 and 0 < self.support.other < 1):
            raise ValueError("with f = 0, both p and q must lie strictly between 0 and 1")

    @property
    def support(self) -> Support:
        """How often a bit arrives as 1: where the Bloom filter has it, and where it does not."""
        redrawn = self.f * (self.p + self.q) / 2
        kept = 1 - self.f
        return Support.independent(redrawn + kept * self.q, redrawn + kept * self.p)

    @property
    def epsilon(self) -> float:
        """The privacy loss of one report."""
        one, zero = self.support.own, self.support.other
        return self.hashes * math.log(one * (1 - zero) / (zero * (1 - one)))


def read_params(path: Path) -> Params:
    """The header k,h,m,p,q,f and one row."""
    with open_table(path, ["k"], required=True) as table:
        places = {}
        for name in "khmpqf":
            if (place := table.column(name)) is None:
                cause = f'no column is named "{name}"; the header must be k,h,m,p,q,f'
                raise table.error(table.layout.skip, cause)
            places[name] = place
        rows = table.rows()
        line, cells = next(rows, (0, []))
        if not cells:
            raise FileError(f"{path}: there is no row of parameters below the header")
        try:
            k, h, m = (int(read_number(cells[places[key]], key, 1, MAX_CELLS)) for key in "khm")
            p, q, f = (read_number(cells[places[key]], key, 0, 1, whole=False) for key in "pqf")
            params = Params(k, h, m, p, q, f)
        except ValueError as error:
            raise table.error(line, str(error)) from None
        if extra := next(rows, None):
            raise table.error(extra[0], "a second row of parameters; keep one")
        return params
