"""Remembered RAPPOR: one permanent response, paid for once and reported again with fresh noise.

Whatever let a device recognise "the same value as before" would let a reader of its disk test
guesses too. So the response is tied to time and not to the value: it serves for the category's
``remember_days``, and then a new one is drawn and paid for. Reports in between are functions of
the response alone, so they cost nothing, and they look the same on idle and busy days.
"""

from typing import TYPE_CHECKING, cast

from hubbub.client.state import Database
from hubbub.definition import Definition

if TYPE_CHECKING:
    from hubbub.randomizers.rappor import RapporRandomizer


def remembers(definition: Definition) -> bool:
    return bool(getattr(definition.settings, "remember", False))


def randomizer_of(definition: Definition) -> "RapporRandomizer | None":
    """The definition's randomizer, if it remembers."""
    return cast("RapporRandomizer", definition.randomizer) if remembers(definition) else None


def recall(db: Database, metric: str, digest: str, days: range) -> bytes | None:
    """The response that was paid for on one of ``days``, if there is one."""
    row = db.execute(
        "SELECT permanent FROM remembered WHERE metric = ? AND digest = ? AND day >= ? AND day < ?",
        (metric, digest, days.start, days.stop),
    ).fetchone()
    return row["permanent"] if row else None


def keep(db: Database, metric: str, digest: str, day: int, permanent: bytes) -> None:
    db.execute(
        "INSERT OR REPLACE INTO remembered VALUES (?, ?, ?, ?)", (metric, digest, day, permanent)
    )


def forget_all(db: Database) -> None:
    db.execute("DELETE FROM remembered WHERE true")
