"""Where a shuffler's reports are. Each fate is counted by the transaction that decides it."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from hubbub_store.database import Database
from hubbub_store.mixing.schema import fates, parts, pools


class Fate(StrEnum):
    FORWARDED = "forwarded"
    EXPIRED = "expired"
    """Its pool had not reached the minimum when the day closed."""
    REFUSED = "refused"
    """The next hop still refused its batch when the day closed."""


class Census(NamedTuple):
    held: int
    outgoing: int
    gone: dict[Fate, int]


def count_fate(database: Database, connection: Connection, fate: Fate, reports: int) -> None:
    statement = database.insert(fates).values(fate=fate.value, reports=reports)
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["fate"], set_={"reports": fates.c.reports + reports}
        )
    )


def take_census(database: Database) -> Census:
    with database.reading() as connection:
        held, outgoing = (
            int(connection.scalar(select(func.sum(table.c.reports))) or 0)
            for table in (pools, parts)
        )
        gone = {row.fate: row.reports for row in connection.execute(select(fates))}
    return Census(held, outgoing, {fate: gone.get(fate, 0) for fate in Fate})
