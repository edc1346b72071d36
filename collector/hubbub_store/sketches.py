"""Reading folded counters, and the rollups that add them up ahead of time."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, Executable, delete, select

from hubbub_store.database import Database
from hubbub_store.schema import revisions, rollups, sketches
from hubbub_store.sketch_key import SketchKey

ALL_SEGMENTS = "*"


class SketchSize(NamedTuple):
    key: SketchKey
    reports: int
    smallest_batch: int


class RollupKey(NamedTuple):
    start: SketchKey
    """The first day, and one segment or `ALL_SEGMENTS`."""
    days: int


def note_change(database: Database, connection: Connection, metric: str) -> None:
    connection.execute(database.prepared(_next_revision), {"metric": metric, "revision": 1})


def _next_revision(database: Database) -> Executable:
    return database.insert(revisions).on_conflict_do_update(
        index_elements=["metric"], set_={"revision": revisions.c.revision + 1}
    )


def read_revisions(connection: Connection) -> dict[str, int]:
    return {row.metric: row.revision for row in connection.execute(select(revisions))}


def read_sizes(
    connection: Connection, metric: str, first: date = date.min, last: date = date.max
) -> list[SketchSize]:
    """A metric's sketches without their counters, oldest first."""
    columns = sketches.c
    rows = connection.execute(
        select(
            columns.digest, columns.day, columns.segment, columns.reports, columns.smallest_batch
        )
        .where(columns.metric == metric, columns.day.between(first, last))
        .order_by(columns.day, columns.segment, columns.digest)
    )
    return [
        SketchSize(SketchKey(metric, digest, day, segment), reports, smallest_batch)
        for digest, day, segment, reports, smallest_batch in rows
    ]


def read_counters(connection: Connection, keys: Sequence[SketchKey]) -> Iterator[bytes]:
    """One sketch's counters at a time, since all of them together can be large."""
    statement = select(sketches.c.counters).where(SketchKey.bound(sketches))
    for key in keys:
        yield connection.execute(statement, key._asdict()).scalar_one()


def read_rollup_sizes(connection: Connection, metric: str) -> dict[RollupKey, int]:
    """How many reports each of a metric's rollups holds."""
    columns = rollups.c
    rows = connection.execute(
        select(columns.digest, columns.day, columns.segment, columns.days, columns.reports).where(
            columns.metric == metric
        )
    )
    return {
        RollupKey(SketchKey(metric, digest, day, segment), days): reports
        for digest, day, segment, days, reports in rows
    }


def read_rollup(connection: Connection, key: RollupKey) -> bytes:
    statement = select(rollups.c.counters).where(
        SketchKey.bound(rollups), rollups.c.days == key.days
    )
    counters: bytes = connection.execute(statement, key.start._asdict()).scalar_one()
    return counters


def write_rollup(database: Database, key: RollupKey, reports: int, counters: bytes) -> None:
    statement = database.insert(rollups).values(
        **key.start._asdict(), days=key.days, reports=reports, counters=counters
    )
    with database.writing() as connection:
        connection.execute(
            statement.on_conflict_do_update(
                index_elements=[*SketchKey._fields, "days"],
                set_={"reports": reports, "counters": statement.excluded.counters},
            )
        )


def delete_rollup(database: Database, key: RollupKey) -> None:
    with database.writing() as connection:
        connection.execute(
            delete(rollups).where(key.start.matches(rollups), rollups.c.days == key.days)
        )
