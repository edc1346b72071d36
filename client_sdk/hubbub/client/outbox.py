"""Sealed reports waiting to go, when each may be tried, and the record of what has left."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from hubbub.client.days import SECONDS_PER_DAY, day_of
from hubbub.client.events import chance
from hubbub.client.state import Database

if TYPE_CHECKING:
    from hubbub.wire import Envelope

# For the outbox and for the record of what has left, each: a week of a plan with hundreds of
# reports a day, or more than a year of one with ten. Only long vectors reach the size.
MAX_REPORTS_KEPT = 5_000
MAX_BYTES_KEPT = 16 << 20
# Longer than one request may take, so that no other process sends the same report meanwhile.
LEASE_SECONDS = 30
FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 6 * 3600
# Retry-After is believed up to this. A hold that ends much later was set by a wrong clock.
LONGEST_HOLD_SECONDS = SECONDS_PER_DAY

Outcome = Literal["accepted", "refused", "unconfirmed"]


class Request(NamedTuple):
    id: str
    shuffled: bool
    path: str
    body: bytes


class Verdict(NamedTuple):
    outcome: Outcome
    problem: str | None = None
    retry_after: float = 0.0
    connected: bool = True


@dataclass(frozen=True)
class Sent:
    """One request that left the device. ``body`` is its exact bytes."""

    id: str
    metric: str
    day: date
    path: str
    body: bytes
    envelope: "Envelope"
    sent_at: datetime
    attempts: int
    outcome: Outcome


def enqueue(db: Database, request: Request, envelope: "Envelope", day: int, send_at: float) -> None:
    db.execute(
        "INSERT INTO outbox (id, shuffled, path, body, envelope, day, send_at, retry_at,"
        " held_until, attempts) VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0)",
        (*request, envelope.to_json().decode(), day, send_at),
    )


def expire(db: Database, first_day: int) -> None:
    """Drop what the collector would refuse as late."""
    _drop(db, "expired", "day < ?", first_day)


def drop_after(db: Database, last_day: int) -> None:
    _drop(db, "wrong_clock", "day > ?", last_day)


def clear(db: Database) -> None:
    _drop(db, "opted_out", "true")


def trim(db: Database) -> None:
    """Keep the newest reports that fit under the caps."""
    beyond_caps = (
        "rowid IN (SELECT place FROM (SELECT rowid AS place, count(*) OVER newer AS reports,"
        " sum(length(body)) OVER newer AS bytes FROM {} WINDOW newer AS (ORDER BY rowid DESC))"
        " WHERE reports > ? OR bytes > ?)"
    )
    caps = MAX_REPORTS_KEPT, MAX_BYTES_KEPT
    _drop(db, "overflow", beyond_caps.format("outbox"), *caps)
    db.execute(f"DELETE FROM sent WHERE {beyond_caps.format('sent')}", caps)


def _drop(db: Database, reason: str, condition: str, *parameters: int) -> None:
    deleted = db.execute(f"DELETE FROM outbox WHERE {condition}", parameters)
    count_dropped(db, reason, deleted.rowcount)


def count_dropped(db: Database, reason: str, reports: int) -> None:
    if reports:
        db.execute(
            "INSERT INTO dropped VALUES (?, ?)"
            " ON CONFLICT (reason) DO UPDATE SET reports = reports + excluded.reports",
            (reason, reports),
        )


def make_due(db: Database, now: float) -> None:
    db.execute("UPDATE outbox SET send_at = min(send_at, ?) WHERE day <= ?", (now, day_of(now)))


def anything_due(db: Database, now: float) -> bool:
    return db.execute("SELECT 1 FROM outbox WHERE send_at <= ?", (now,)).fetchone() is not None


def next_attempt_at(db: Database) -> float | None:
    soonest = db.execute("SELECT min(max(send_at, retry_at, held_until)) FROM outbox")
    moment: float | None = soonest.fetchone()[0]
    return moment


def claim(db: Database, now: float, impatient: bool, skip: set[bool]) -> Request | None:
    """Lease one due report, and note it as sent first, in case the process dies sending it.

    ``skip`` holds the values of ``shuffled`` whose server has just failed.
    """
    horizon = now + 2 * LONGEST_HOLD_SECONDS
    due = db.execute(
        "SELECT * FROM outbox WHERE send_at <= :now"
        " AND (held_until <= :now OR held_until > :horizon)"
        " AND (:impatient OR retry_at <= :now OR retry_at > :horizon)"
        " ORDER BY attempts, send_at, id",
        {"now": now, "horizon": horizon, "impatient": impatient},
    )
    row = next((row for row in due if row["shuffled"] not in skip), None)
    due.close()
    if row is None:
        return None
    db.execute(
        "UPDATE outbox SET attempts = attempts + 1, held_until = ?, retry_at = ? WHERE id = ?",
        (now + LEASE_SECONDS, now + _backoff(row["attempts"]), row["id"]),
    )
    db.execute(
        "INSERT INTO sent VALUES (?, ?, ?, ?, ?, 1, 'unconfirmed')"
        " ON CONFLICT (id) DO UPDATE SET attempts = attempts + 1",
        (row["id"], row["path"], row["body"], row["envelope"], now),
    )
    return Request(row["id"], bool(row["shuffled"]), row["path"], row["body"])


def settle(db: Database, request: Request, verdict: Verdict, now: float) -> None:
    if verdict.outcome == "unconfirmed":
        _postpone(db, request, verdict, now)
        return
    if verdict.outcome == "refused":
        count_dropped(db, "refused", 1)
    db.execute("DELETE FROM outbox WHERE id = ?", (request.id,))
    db.execute("UPDATE sent SET outcome = ? WHERE id = ?", (verdict.outcome, request.id))


def _postpone(db: Database, request: Request, verdict: Verdict, now: float) -> None:
    """Back every report off from a failing server, each by its own draw, so none arrive as one."""
    if not verdict.connected:
        db.execute("UPDATE sent SET attempts = attempts - 1 WHERE id = ?", (request.id,))
        db.execute("DELETE FROM sent WHERE id = ? AND attempts = 0", (request.id,))
    db.execute("UPDATE outbox SET held_until = 0 WHERE id = ?", (request.id,))
    hold = now + min(verdict.retry_after, LONGEST_HOLD_SECONDS)
    waiting = db.execute(
        "SELECT id, attempts FROM outbox WHERE shuffled = ? AND send_at <= ?",
        (request.shuffled, hold),
    ).fetchall()
    failures = max((row["attempts"] for row in waiting), default=1)
    db.executemany(
        "UPDATE outbox SET retry_at = ?, held_until = max(held_until, ?) WHERE id = ?",
        [
            (hold + _backoff(failures - 1), hold if verdict.retry_after else 0, row["id"])
            for row in waiting
        ],
    )


def _backoff(earlier_failures: int) -> float:
    longest = min(FIRST_RETRY_SECONDS << min(max(earlier_failures, 0), 16), LONGEST_RETRY_SECONDS)
    return chance.uniform(longest / 2, longest)


def sent(db: Database) -> list[Sent]:
    """What has left the device, oldest first."""
    from hubbub.wire import Envelope

    return [
        Sent(
            id=row["id"],
            metric=(envelope := Envelope.from_json(row["envelope"])).metric,
            day=envelope.day,
            path=row["path"],
            body=row["body"],
            envelope=envelope,
            sent_at=datetime.fromtimestamp(row["sent_at"], UTC),
            attempts=row["attempts"],
            outcome=row["outcome"],
        )
        for row in db.execute("SELECT * FROM sent ORDER BY rowid")
    ]


def queued(db: Database) -> int:
    reports: int = db.execute("SELECT count(*) FROM outbox").fetchone()[0]
    return reports


def dropped(db: Database) -> dict[str, int]:
    return dict(db.execute("SELECT reason, reports FROM dropped").fetchall())
