"""The labels under which reports wait and are counted."""

import json
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Table, and_, bindparam


class SketchKey(NamedTuple):
    metric: str
    digest: str
    day: date
    segment: str
    """As `segment_text` spells it."""

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> "SketchKey":
        return cls(row.metric, row.digest, row.day, row.segment)

    def matches(self, table: Table) -> ColumnElement[bool]:
        return and_(*(table.c[name] == value for name, value in self._asdict().items()))

    @classmethod
    def bound(cls, table: Table, prefix: str = "") -> ColumnElement[bool]:
        """As `matches`, for a statement that is built once and given `key._asdict()` to run.

        An UPDATE needs a `prefix`: it would take the plain names for columns to set.
        """
        return and_(*(table.c[name] == bindparam(prefix + name) for name in cls._fields))


def segment_text(segment: Mapping[str, str]) -> str:
    """One spelling for each segment, so that equal segments share a sketch."""
    return _spelled(tuple(segment.items()))


@lru_cache(maxsize=4096)
def _spelled(labels: tuple[tuple[str, str], ...]) -> str:
    return json.dumps(dict(labels), sort_keys=True, separators=(",", ":"))
