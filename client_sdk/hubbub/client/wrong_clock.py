"""Setting the clock back buys no second budget, and a wrong date silences no device for long."""

from hubbub.client.state import Database

# A clock this many days behind the ledger is waited for. Further behind, it may be the ledger
# that was written under a wrong date: one day is skipped, and then the clock is believed.
CLOCK_SLACK_DAYS = 7


def is_paused(db: Database, today: int) -> bool:
    latest, rewound_on = _marks(db)
    if latest is None or today >= latest:
        return False
    return today >= latest - CLOCK_SLACK_DAYS or rewound_on is None or today <= rewound_on


def follow(db: Database, today: int) -> bool:
    """Note the clock's day. True when it replaces a later one, which was therefore wrong."""
    latest, _ = _marks(db)
    if not is_paused(db, today):
        db.execute("UPDATE device SET latest_day = ?, rewound_on = NULL", (today,))
        return latest is not None and today < latest
    db.execute("UPDATE device SET rewound_on = ?", (today,))
    return False


def _marks(db: Database) -> tuple[int | None, int | None]:
    latest, rewound_on = db.execute("SELECT latest_day, rewound_on FROM device").fetchone()
    return latest, rewound_on
