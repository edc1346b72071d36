"""The transaction behind an acknowledgement."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from enum import Enum
from typing import NamedTuple

from sqlalchemy import Connection, Executable, insert

from hubbub_store import milestones
from hubbub_store.database import Database
from hubbub_store.milestones import Milestone
from hubbub_store.schema import pending, receipts
from hubbub_store.sketch_key import SketchKey

_INSERT_PENDING = insert(pending)


class Upload(NamedTuple):
    receipt: bytes
    key: SketchKey
    reports: int
    payload: bytes
    batch: int = 1
    """How many reports a shuffler mixed to make this upload."""


class Outcome(Enum):
    ACCEPTED = "accepted"
    REPEATED = "repeated"
    DAY_CLOSED = "day_closed"


def store_uploads(database: Database, uploads: Sequence[Upload]) -> list[Outcome]:
    """Durably keep each upload whose receipt is new."""
    offered = [(upload.key.day, upload.receipt) for upload in uploads]
    with database.writing() as connection:
        outcomes = claim_receipts(database, connection, offered)
        accepted = defaultdict(list)
        for upload, outcome in zip(uploads, outcomes, strict=True):
            if outcome is Outcome.ACCEPTED:
                accepted[upload.key].append(upload)
        if accepted:
            connection.execute(_INSERT_PENDING, [_one_row(*item) for item in accepted.items()])
    return outcomes


def claim_receipts(
    database: Database, connection: Connection, offered: Sequence[tuple[date, bytes]]
) -> list[Outcome]:
    """An outcome for each day and id. Store the accepted ones in the same transaction."""
    claimed = connection.execute(
        database.prepared(_claim),
        # One order for all collectors, so that two groups with shared receipts cannot deadlock.
        [{"day": day, "id": receipt} for day, receipt in sorted(set(offered))],
    )
    new = {(day, receipt) for day, receipt in claimed.all()}
    # Read after the insert: retention closes a day before it deletes the day's receipts, so a
    # receipt that only looks new is always caught here.
    closed_through = milestones.read(connection, Milestone.CLOSED_THROUGH)

    outcomes = []
    for day, receipt in offered:
        if closed_through is not None and day <= closed_through:
            outcomes.append(Outcome.DAY_CLOSED)
        elif (day, receipt) in new:
            new.remove((day, receipt))
            outcomes.append(Outcome.ACCEPTED)
        else:
            outcomes.append(Outcome.REPEATED)
    return outcomes


def _claim(database: Database) -> Executable:
    return database.insert(receipts).on_conflict_do_nothing().returning(*receipts.c)


def _one_row(key: SketchKey, uploads: Sequence[Upload]) -> dict[str, object]:
    return {
        "id": secrets.randbits(63),
        **key._asdict(),
        "reports": sum(upload.reports for upload in uploads),
        "smallest_batch": min(upload.batch for upload in uploads),
        # Sorted, so that the row says nothing of who came first.
        "payload": b"".join(sorted(upload.payload for upload in uploads)),
    }
