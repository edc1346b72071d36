"""Reports on their way from `pending` into a sketch, or into quarantine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import (
    Connection,
    Executable,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from hubbub_store.database import Database
from hubbub_store.schema import pending, quarantine, sketches
from hubbub_store.sketch_key import SketchKey
from hubbub_store.sketches import note_change

# One look at the backlog: far below either database's limit on bound values.
ROWS_A_PASS = 10_000
# One fold's payloads: bounds a worker's memory, and how long it holds SQLite's write lock.
BYTES_A_FOLD = 32 << 20

_AMONG_IDS = pending.c.id.in_(bindparam("ids", expanding=True))
_READ = select(*pending.c["id", "reports", "smallest_batch", "payload"]).where(_AMONG_IDS)
_CLAIM = delete(pending).where(_AMONG_IDS).returning(pending.c.id)
_READ_COUNTERS = select(sketches.c.counters).where(SketchKey.bound(sketches))
_UPDATE = update(sketches).where(SketchKey.bound(sketches, prefix="key_"))


class Payload(NamedTuple):
    id: int
    reports: int
    smallest_batch: int
    data: bytes


def waiting(database: Database) -> Iterator[tuple[SketchKey, list[Payload]]]:
    """Pending payloads, a sketch at a time. Reading claims nothing: `commit_fold` does."""
    labels = (pending.c[name] for name in SketchKey._fields)
    size = func.length(pending.c.payload).label("size")
    with database.reading() as connection:
        rows = connection.execute(select(pending.c.id, size, *labels).limit(ROWS_A_PASS)).all()

    sizes: dict[SketchKey, dict[int, int]] = defaultdict(dict)
    for row in rows:
        sizes[SketchKey.of(row)][row.id] = row.size
    # A set's order differs from process to process, which keeps workers out of each other's way.
    for key in set(sizes):
        for ids in _portions(sizes[key]):
            if payloads := _read(database, ids):
                yield key, payloads


def commit_fold(
    database: Database,
    key: SketchKey,
    payloads: Sequence[Payload],
    add_to: Callable[[bytes | None], bytes],
) -> bool:
    """Delete the payloads and replace the sketch's counters by `add_to(counters)`, or do neither.

    Returns False when another worker, or retention, took any of the payloads first.
    """
    ids = [payload.id for payload in payloads]
    smallest_batch = min(payload.smallest_batch for payload in payloads)
    labels = key._asdict()
    # Adding can take a second, and uploads wait for SQLite's lock. So add before taking it, and
    # again only if another worker has changed the sketch meanwhile.
    with database.reading() as connection:
        seen = connection.scalar(_READ_COUNTERS, labels) or b""
    added = add_to(seen or None)
    with database.writing() as connection:
        # Workers on one sketch queue here, before any claim.
        empty = {**labels, "reports": 0, "smallest_batch": smallest_batch, "counters": b""}
        stored = connection.execute(database.prepared(_create_or_lock), empty).one()
        if len(connection.execute(_CLAIM, {"ids": ids}).all()) != len(ids):
            connection.rollback()
            return False
        folded = {
            **{f"key_{name}": label for name, label in labels.items()},
            "reports": stored.reports + sum(payload.reports for payload in payloads),
            "smallest_batch": min(stored.smallest_batch, smallest_batch),
            "counters": added if stored.counters == seen else add_to(stored.counters or None),
        }
        connection.execute(_UPDATE, folded)
        note_change(database, connection, key.metric)
    return True


def _create_or_lock(database: Database) -> Executable:
    return (
        database.insert(sketches)
        .on_conflict_do_update(
            index_elements=SketchKey._fields, set_={"reports": sketches.c.reports}
        )
        .returning(sketches.c.reports, sketches.c.smallest_batch, sketches.c.counters)
    )


def set_aside(database: Database, payload: Payload) -> bool:
    """Move a payload into quarantine. Returns False when it was no longer pending."""
    return _move(database, payload.id, pending, quarantine)


def release_quarantine(database: Database) -> None:
    """Give all that was set aside another try."""
    with database.reading() as connection:
        ids = connection.scalars(select(quarantine.c.id)).all()
    for payload_id in ids:
        _move(database, payload_id, quarantine, pending)


def count_pending(connection: Connection) -> dict[str, int]:
    """Reports that wait to be folded, by metric."""
    return _count(connection, pending)


def count_quarantined(connection: Connection) -> dict[str, int]:
    return _count(connection, quarantine)


def _count(connection: Connection, table: Table) -> dict[str, int]:
    totals = select(table.c.metric, func.sum(table.c.reports)).group_by(table.c.metric)
    return {metric: int(reports) for metric, reports in connection.execute(totals)}


def _portions(sizes: dict[int, int]) -> Iterator[list[int]]:
    portion: list[int] = []
    total = 0
    for payload_id, size in sizes.items():
        if portion and total + size > BYTES_A_FOLD:
            yield portion
            portion, total = [], 0
        portion.append(payload_id)
        total += size
    yield portion


def _read(database: Database, ids: Sequence[int]) -> list[Payload]:
    with database.reading() as connection:
        return [Payload(*row) for row in connection.execute(_READ, {"ids": ids})]


def _move(database: Database, payload_id: int, source: Table, target: Table) -> bool:
    claim = delete(source).where(source.c.id == payload_id).returning(*source.c)
    with database.writing() as connection:
        row = connection.execute(claim).mappings().one_or_none()
        if row is not None:
            connection.execute(insert(target), dict(row))
    return row is not None
