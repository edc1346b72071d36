"""What each category has spent, day by day, and what that leaves."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from hubbub.client import wrong_clock
from hubbub.client.events import chance
from hubbub.client.state import Database
from hubbub.epsilon import from_units, to_units
from hubbub.plan.category import WINDOW_DAYS, Category

Status = Literal["open", "closed", "resting", "damaged", "paused", "waiting", "off", "unavailable"]


@dataclass(frozen=True)
class Spending:
    """Epsilon and delta debited in a period. ``left`` is None where the plan sets no cap."""

    spent: float
    left: float | None
    delta: float = 0.0


@dataclass(frozen=True)
class Budget:
    """One category's account, and the state of its day."""

    status: Status
    daily_epsilon: float
    today: Spending
    last_90_days: Spending
    lifetime: Spending


class Account(NamedTuple):
    """A category's limits on this device, in epsilon units."""

    category: str
    tier: int | None
    daily: int
    window_cap: int | None
    lifetime_cap: int | None
    rota: bytes


def adopt(db: Database, name: str, category: Category, today: int) -> Account:
    """Bring a category's stored limits in line with the plan and the person's tier."""
    row = db.execute("SELECT * FROM categories WHERE category = ?", (name,)).fetchone()
    if row:
        tier, rota = row["tier"], row["rota"]
    else:
        # A choice that was lost with a damaged ledger may have been the strictest.
        lost = category.tiers and damaged_on(db) == today
        tier = to_units(min(category.tiers)) if lost else None
        rota = bytes(chance.sample(range(WINDOW_DAYS), WINDOW_DAYS))
    limits = (category.units_within(tier), category.window_units, category.lifetime_units)
    values = (name, tier, *limits, rota)
    if row is None or values != tuple(row):
        db.execute("INSERT OR REPLACE INTO categories VALUES (?, ?, ?, ?, ?, ?)", values)
    return Account(*values)


def categories(db: Database) -> set[str]:
    return {row["category"] for row in db.execute("SELECT category FROM categories")}


def choose_tier(db: Database, category: str, tier: int | None) -> None:
    db.execute("UPDATE categories SET tier = ? WHERE category = ?", (tier, category))


def status_of(db: Database, category: str, day: int) -> Status | None:
    query = "SELECT status FROM ledger WHERE category = ? AND day = ?"
    row = db.execute(query, (category, day)).fetchone()
    return row["status"] if row else None


def enter(
    db: Database, category: str, day: int, status: Status, epsilon: int = 0, delta: float = 0.0
) -> None:
    entry = (category, day, status, epsilon)
    echo = "".join(map(str, entry))
    db.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", (*entry, delta, echo))


def open_days(db: Database) -> list[tuple[str, int]]:
    rows = db.execute("SELECT category, day FROM ledger WHERE status = 'open' ORDER BY day")
    return [(category, day) for category, day in rows]


def debit(db: Database, category: str, day: int, epsilon: int, delta: float) -> None:
    """Close an open day for good. The ledger's key refuses to close one twice."""
    erase_open_day(db, category, day)
    enter(db, category, day, "closed", epsilon, delta)


def erase_open_day(db: Database, category: str, day: int) -> None:
    """Forget a day that has cost nothing, since nothing of it was sealed."""
    db.execute(
        "DELETE FROM ledger WHERE category = ? AND day = ? AND status = 'open'", (category, day)
    )


def write_off(db: Database, today: int) -> None:
    db.execute("UPDATE device SET damaged_on = ?", (today,))


def damaged_on(db: Database) -> int | None:
    day: int | None = db.execute("SELECT damaged_on FROM device").fetchone()[0]
    return day


def reserved(db: Database, category: str) -> int:
    """What the open slots will cost."""
    query = "SELECT ifnull(sum(epsilon), 0) FROM slots WHERE category = ?"
    units: int = db.execute(query, (category,)).fetchone()[0]
    return units


def window_spent(db: Database, account: Account, today: int) -> tuple[int, float]:
    """Spending in every 90 days that include today. A lost history is taken to have used all."""
    first, last = today - WINDOW_DAYS + 1, today + WINDOW_DAYS - 1
    units, delta = _debited(db, account.category, first, last)
    lost = damaged_on(db)
    if account.window_cap is not None and lost is not None and first <= lost <= last:
        units = max(units, account.window_cap)
    return units, delta


def lifetime_spent(db: Database, account: Account) -> tuple[int, float]:
    units, delta = _debited(db, account.category, -(2**31), 2**31)
    if account.lifetime_cap is not None and damaged_on(db) is not None:
        units = max(units, account.lifetime_cap)
    return units, delta


def _debited(db: Database, category: str, first: int, last: int) -> tuple[int, float]:
    units, delta = db.execute(
        "SELECT ifnull(sum(epsilon), 0), total(delta) FROM ledger"
        " WHERE category = ? AND day BETWEEN ? AND ?",
        (category, first, last),
    ).fetchone()
    return units, delta


def budgets(db: Database, today: int, consent: bool) -> dict[str, Budget]:
    accounts = [Account(*row) for row in db.execute("SELECT * FROM categories ORDER BY category")]
    return {account.category: _budget(db, account, today, consent) for account in accounts}


def unavailable(category: Category) -> Budget:
    """The budget behind an unreadable ledger: all of it counts as spent."""
    daily = category.units_within(None)
    caps = (daily, category.window_units, category.lifetime_units)
    return Budget("unavailable", from_units(daily), *(_spending(c or daily, 0, c) for c in caps))


def _budget(db: Database, account: Account, today: int, consent: bool) -> Budget:
    status = status_of(db, account.category, today) if consent else "off"
    if status is None:
        status = "paused" if wrong_clock.is_paused(db, today) else "waiting"
    usable_today = account.daily if status in ("open", "waiting") else 0
    return Budget(
        status,
        from_units(account.daily),
        today=_spending(*_debited(db, account.category, today, today), usable_today),
        last_90_days=_spending(*window_spent(db, account, today), account.window_cap),
        lifetime=_spending(*lifetime_spent(db, account), account.lifetime_cap),
    )


def _spending(units: int, delta: float, cap: int | None) -> Spending:
    left = None if cap is None else from_units(max(cap - units, 0))
    return Spending(from_units(units), left, delta)
