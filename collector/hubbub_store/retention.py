"""Deleting what has outlived its use."""

from datetime import date

from sqlalchemy import delete, func, select, tuple_

from hubbub_store import milestones
from hubbub_store.database import Database
from hubbub_store.milestones import Milestone
from hubbub_store.schema import applied, pending, quarantine, receipts, rollups, sketches
from hubbub_store.sketches import note_change

# A day can hold a billion receipts; uploads must get their turn between the pieces.
RECEIPTS_A_TRANSACTION = 10_000


def delete_some_receipts(database: Database, before: date) -> bool:
    """Close the days before `before` for good and delete some of their receipts.

    Returns whether more are left.
    """
    with database.reading() as connection:
        newest = connection.scalar(select(func.max(receipts.c.day)).where(receipts.c.day < before))
    if newest is None:
        return False
    # No further than there are receipts: a clock a year ahead must not close the coming year.
    milestones.write(database, Milestone.CLOSED_THROUGH, newest, only_later=True)
    some = select(receipts).where(receipts.c.day <= newest).limit(RECEIPTS_A_TRANSACTION)
    with database.writing() as connection:
        deleted = connection.execute(delete(receipts).where(tuple_(*receipts.c).in_(some)))
    return deleted.rowcount == RECEIPTS_A_TRANSACTION


def delete_reports(database: Database, before: date) -> None:
    """Delete all that was reported about the days before `before`, folded or not."""
    for table in (pending, quarantine):
        with database.writing() as connection:
            connection.execute(delete(table).where(table.c.day < before))

    with database.reading() as connection:
        old = select(sketches.c.metric, sketches.c.day).where(sketches.c.day < before)
        expired = connection.execute(old.distinct()).all()
    for metric, day in expired:
        with database.writing() as connection:
            connection.execute(
                delete(sketches).where(sketches.c.metric == metric, sketches.c.day == day)
            )
            note_change(database, connection, metric)

    with database.writing() as connection:
        connection.execute(delete(rollups).where(rollups.c.day < before))
        # After the sketches: one without its row here would be applied to a model again.
        connection.execute(delete(applied).where(applied.c.day < before))
