"""Dates that outlast a restart."""

from datetime import date
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select

from hubbub_store.database import Database
from hubbub_store.schema import milestones

_READ = select(milestones.c.day).where(milestones.c.name == bindparam("name"))


class Milestone(StrEnum):
    CLOSED_THROUGH = "closed_through"
    """Receipts up to this day may be gone, so its envelopes can never be accepted again."""
    SWEPT_ON = "swept_on"
    """The date on which retention last ran."""


def read(connection: Connection, milestone: Milestone) -> date | None:
    day: date | None = connection.scalar(_READ, {"name": milestone.value})
    return day


def write(database: Database, milestone: Milestone, day: date, *, only_later: bool = False) -> None:
    statement = database.insert(milestones).values(name=milestone.value, day=day)
    condition = milestones.c.day < day if only_later else None
    with database.writing() as connection:
        connection.execute(
            statement.on_conflict_do_update(
                index_elements=["name"], set_={"day": day}, where=condition
            )
        )
