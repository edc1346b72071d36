"""Batches on their way out. A part is deleted only once the next hop has acknowledged it."""

from sqlalchemy import delete, exists, select, update

from hubbub.sealing import BatchPart, Labels
from hubbub_store.database import Database
from hubbub_store.mixing.fates import Fate, count_fate
from hubbub_store.mixing.schema import batches, parts


def list_batches(database: Database) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(batches.c.id)))


def next_part(database: Database, batch_id: str) -> BatchPart | None:
    """The same bytes at every attempt, until `settle_part` moves on."""
    first = select(parts).where(parts.c.batch == batch_id).order_by(parts.c.position).limit(1)
    with database.reading() as connection:
        batch = connection.execute(select(batches).where(batches.c.id == batch_id)).first()
        part = connection.execute(first).first()
    if batch is None or part is None:
        return None
    return BatchPart(
        id=part.id,
        labels=Labels.from_json(batch.labels),
        width=batch.width,
        sealed=part.sealed,
        batch=batch.id,
        batch_size=batch.reports,
        unreadable_before=batch.unreadable,
    )


def settle_part(database: Database, part: BatchPart, fate: Fate, unreadable: int = 0) -> None:
    of_batch, the_batch = parts.c.batch == part.batch, batches.c.id == part.batch
    with database.writing() as connection:
        if connection.execute(delete(parts).where(of_batch, parts.c.id == part.id)).rowcount:
            so_far = part.unreadable_before + min(unreadable, part.count)
            connection.execute(update(batches).where(the_batch).values(unreadable=so_far))
            connection.execute(delete(batches).where(the_batch, ~exists().where(of_batch)))
            count_fate(database, connection, fate, part.count)
