"""Reports enter a pool, and leave it all together: into a batch, or by expiry.

Every transaction writes a pool's own row before its reports. On PostgreSQL that row's lock keeps
`reports` true to what is held, however many shufflers share the database.
"""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from hubbub.wire import new_id
from hubbub_store.database import Database
from hubbub_store.mixing.fates import Fate, count_fate
from hubbub_store.mixing.schema import batches, held, parts, pools
from hubbub_store.uploads import Outcome, claim_receipts

_INSERT_HELD = insert(held)


class Pool(NamedTuple):
    id: bytes
    day: date
    labels: str
    width: int
    reports: int
    expected: int


class Arrival(NamedTuple):
    receipt: bytes
    day: date
    labels: str
    width: int
    reports: int
    sealed: bytes
    batch: str = ""
    """The earlier shuffler's batch that this is a part of, if any."""
    batch_size: int = 0

    @property
    def pool(self) -> bytes:
        name = f"{self.labels} {self.width} {self.batch} {self.batch_size}"
        return hashlib.sha256(name.encode()).digest()[:16]


def hold(database: Database, arrivals: Sequence[Arrival]) -> list[Outcome]:
    """Durably add to its pool each arrival whose receipt is new."""
    grow = database.insert(pools)
    grow = grow.on_conflict_do_update(
        index_elements=["id"], set_={"reports": pools.c.reports + grow.excluded.reports}
    )
    with database.writing() as connection:
        offered = [(arrival.day, arrival.receipt) for arrival in arrivals]
        outcomes = claim_receipts(database, connection, offered)
        by_pool = defaultdict(list)
        for arrival, outcome in zip(arrivals, outcomes, strict=True):
            if outcome is Outcome.ACCEPTED:
                by_pool[arrival.pool].append(arrival)
        if groups := sorted(by_pool.items()):
            connection.execute(grow, [_growth(*group)._asdict() for group in groups])
            connection.execute(_INSERT_HELD, [_held_row(*group) for group in groups])
    return outcomes


def list_pools(database: Database) -> list[Pool]:
    with database.reading() as connection:
        return [Pool(*row) for row in connection.execute(select(pools))]


def release(
    database: Database, seen: Pool, mix: Callable[[Pool, bytearray], Iterable[bytes]]
) -> None:
    """Turn a pool into an outgoing batch. `mix` orders its reports and cuts them into parts."""
    with database.writing() as connection:
        pool = _claim(connection, seen, pools.c.reports >= seen.reports)
        if pool is None:
            return
        sealed = bytearray()
        emptied = delete(held).where(held.c.pool == pool.id).returning(held.c.sealed)
        for piece in connection.scalars(emptied):
            sealed += piece
        batch = new_id()
        contents = {"labels": pool.labels, "width": pool.width, "reports": pool.reports}
        connection.execute(insert(batches).values(id=batch, unreadable=0, **contents))
        for position, part in enumerate(mix(pool, sealed)):
            place = {"batch": batch, "position": position, "id": new_id()}
            connection.execute(
                insert(parts), {**place, "reports": len(part) // pool.width, "sealed": part}
            )


def expire(database: Database, seen: Pool) -> None:
    with database.writing() as connection:
        if _claim(connection, seen, pools.c.reports == seen.reports):
            connection.execute(delete(held).where(held.c.pool == seen.id))
            count_fate(database, connection, Fate.EXPIRED, seen.reports)


def _claim(connection: Connection, seen: Pool, still: ColumnElement[bool]) -> Pool | None:
    """Take the pool, unless it has changed in a way that undoes the decision about it."""
    row = connection.execute(
        delete(pools).where(pools.c.id == seen.id, still).returning(pools)
    ).first()
    return Pool(*row) if row else None


def _growth(pool: bytes, arrivals: Sequence[Arrival]) -> Pool:
    first, reports = arrivals[0], sum(arrival.reports for arrival in arrivals)
    return Pool(pool, first.day, first.labels, first.width, reports, first.batch_size)


def _held_row(pool: bytes, arrivals: Sequence[Arrival]) -> dict[str, object]:
    sealed = b"".join(sorted(arrival.sealed for arrival in arrivals))
    return {"pool": pool, "id": secrets.randbits(63), "sealed": sealed}
