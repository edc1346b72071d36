"""What a simulated fleet really did: written by the simulator, drawn by the dashboard.

It travels as a file, and never passes through the collector or the store.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hubbub.errors import HubbubError

# Numbers are counted in this many equal bins. Most histograms have a number that divides it.
NUMBER_BINS = 1920


def label(value: object) -> str:
    """The key under which a tally counts a value."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Tally(BaseModel):
    """The true values behind some reports.

    `counts` is keyed by `label`: of the value, or of a joint value's fields. In a file, a number
    stands at the centre of its bin. `sums` adds up numbers or vectors.
    """

    reports: int = 0
    active: int = 0
    counts: dict[str, int] = {}
    sums: list[float] = []

    @classmethod
    def of(cls, parts: Iterable["Tally"]) -> "Tally":
        total = cls()
        counts: Counter[str] = Counter()
        for part in parts:
            total.reports += part.reports
            total.active += part.active
            total.sums = [a + b for a, b in zip_longest(total.sums, part.sums, fillvalue=0.0)]
            counts.update(part.counts)
        total.counts = dict(counts)
        return total

    def count(self, value: object) -> int:
        return self.counts.get(label(value), 0)

    def count_where(self, fields: Mapping[str, object]) -> int:
        """How many joint values agree with all of `fields`."""
        wanted = {name: label(value) for name, value in fields.items()}.items()
        return sum(
            count
            for key, count in self.counts.items()
            if wanted <= {name: label(value) for name, value in json.loads(key).items()}.items()
        )

    def mean(self) -> list[float]:
        return [total / self.active for total in self.sums] if self.active else []

    def share_between(self, low: float, high: float) -> float:
        inside = sum(count for key, count in self.counts.items() if low <= float(key) < high)
        return inside / max(self.active, 1)

    def quantile(self, share: float) -> float | None:
        seen = 0
        for key in sorted(self.counts, key=float):
            seen += self.counts[key]
            if seen >= share * self.active:
                return float(key)
        return None


class Cell(BaseModel):
    metric: str
    day: date
    segment: dict[str, str]
    tally: Tally


class Truth(BaseModel):
    version: Literal[1] = 1
    cells: list[Cell] = []

    def total(
        self,
        metric: str,
        first: date | None = None,
        last: date | None = None,
        segment: Mapping[str, str] | None = None,
    ) -> Tally:
        return Tally.of(
            cell.tally
            for cell in self.cells
            if cell.metric == metric
            and (first or date.min) <= cell.day <= (last or date.max)
            and (segment or {}).items() <= cell.segment.items()
        )

    def save(self, path: Path) -> None:
        """Replace the file in one step, so that a reader never sees half of it."""
        draft = path.with_name(f"{path.name}.draft")
        try:
            draft.write_text(self.model_dump_json(), encoding="utf-8")
            draft.replace(path)
        except OSError as error:
            raise HubbubError(f"cannot write the truth to {path}: {error.strerror}") from error


def load_truth(path: Path) -> Truth:
    """Read a truth file, or a folder of them. It is empty until a simulator has written there."""
    cells: list[Cell] = []
    for file in _files(path):
        try:
            cells += _cells(file, _version(file))
        except OSError as error:
            raise HubbubError(f"cannot read {file}: {error.strerror}") from error
        except ValidationError as error:
            raise HubbubError(f"{file} is not a truth file of `hubbub simulate`") from error
    return Truth(cells=cells)


def truth_stamp(path: Path) -> tuple[int, ...]:
    """A value that changes whenever `load_truth` would give something new."""
    return tuple(part for file in _files(path) for part in _version(file))


# A living fleet rewrites today's file alone, so the other days need not be parsed again.
@lru_cache(maxsize=1024)
def _cells(file: Path, version: tuple[int, int]) -> list[Cell]:
    return Truth.model_validate_json(file.read_bytes()).cells


def _version(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(path.glob("*.json"))
    return [path] if path.exists() else []
