"""Every change to a device's days, as one transaction that time and the person's choices drive."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from hubbub.client import ledger, outbox, remembered, slots, wrong_clock
from hubbub.client.days import day_of
from hubbub.client.events import Reservoir, Sample
from hubbub.client.participation import takes_part
from hubbub.client.state import DamagedState, Database, State
from hubbub.client.tally import TallyFile
from hubbub.plan import Plan

# Thinning takes microseconds. It lasts longer only if a signal handler has interrupted it.
DRAIN_WAIT_SECONDS = 0.05

logger = logging.getLogger(__name__)


class Device:
    """What one process knows of an installation. The state folder has the last word."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        segment: Mapping[str, str],
        rounds: Callable[[int], Mapping[str, str]],
    ) -> None:
        self.state = State(folder)
        self.reservoirs = {
            name: Reservoir(plan.categories[metric.category].reports_per_day)
            for name, metric in plan.metrics.items()
        }
        self.consent = False
        self.fillable: set[str] = set()
        self._plan = plan
        self._rounds = rounds
        self._slots = slots.Slots(plan, segment)
        self._tally_file = TallyFile(folder)
        # Choices wait here until a transaction has stored them.
        self._new_consent: bool | None = None
        self._new_tiers: dict[str, int | None] = {}
        # A stable attribute stays true after the day it was recorded on.
        self._standing: dict[str, object] = {
            name: None
            for name, metric in plan.metrics.items()
            if remembered.remembers(metric.definition)
        }

    def choose_consent(self, consent: bool) -> None:
        self._new_consent = self.consent = consent
        if not consent:
            self._forget_events()
            self._tally_file.store({})
            # Done first and apart: it works on a full disk, and while another process is writing.
            with suppress(OSError):
                self.state.consent_mark.unlink()

    def choose_tier(self, category: str, units: int | None) -> None:
        self._new_tiers[category] = units

    def renew(self) -> None:
        """In a forked child. The unsaved events are the parent's to save."""
        self.state.lock = threading.Lock()
        for reservoir in self.reservoirs.values():
            reservoir.reset()

    def may_upload(self) -> bool:
        return self.consent and self.state.consent_mark.exists()

    def advance(self, now: float, close_today: bool = False) -> None:
        """Store choices, open today, save events and seal what has ended."""
        try:
            self._advance(now, close_today)
        except DamagedState as error:
            logger.warning("%s It is replaced, and today counts as spent.", error)
            self.state.replace_damaged(lambda db: ledger.write_off(db, day_of(now)))
            self._advance(now, close_today)

    def _advance(self, now: float, close_today: bool) -> None:
        today = day_of(now)
        tiers = dict(self._new_tiers)
        with self.state.writing() as db:
            consent = self._store_consent(db)
            if wrong_clock.follow(db, today):
                self._abandon_later_days(db, today)
            for account in self._accounts(db, today, tiers):
                self._tighten(db, account, today)
                self._open(db, account, today, consent)
            for metric, label in self._rounds(today).items() if consent else ():
                slots.join_round(db, metric, today, label)
            tallies = self._tally_file.load()
            self._slots.fill(db, self._drain(today), tallies)
            self._seal(db, now, close_today)
            self._tally_file.store({key: tallies[key] for key in slots.stamps(db) & tallies.keys()})
            self.fillable = slots.metrics_of_day(db, today)
        for name, tier in tiers.items():
            if self._new_tiers.get(name) == tier:
                self._new_tiers.pop(name, None)

    def _store_consent(self, db: Database) -> bool:
        mark, choice = self.state.consent_mark, self._new_consent
        if choice is False or not mark.exists():
            # Also before a new yes: the last opt-out may have been unable to finish.
            self._withdraw(db)
        if choice is False:
            mark.unlink(missing_ok=True)
        elif choice and not mark.exists():
            mark.touch()
        if self._new_consent is choice:
            self._new_consent = None
            self.consent = mark.exists()
        if not self.consent:
            self._forget_events()
        return self.consent

    def _withdraw(self, db: Database) -> None:
        for category, day in ledger.open_days(db):
            slots.discard(db, category, day)
            ledger.debit(db, category, day, 0, 0)
        outbox.clear(db)
        remembered.forget_all(db)

    def _abandon_later_days(self, db: Database, today: int) -> None:
        """What was gathered under a wrong date must not go out when that date comes."""
        for category, day in ledger.open_days(db):
            if day > today:
                slots.discard(db, category, day)
                ledger.erase_open_day(db, category, day)
        outbox.drop_after(db, today)

    def _accounts(
        self, db: Database, today: int, tiers: Mapping[str, int | None]
    ) -> list[ledger.Account]:
        known = ledger.categories(db)
        gone = known - self._plan.categories.keys()
        accounts = []
        for name, category in self._plan.categories.items():
            account = ledger.adopt(db, name, category, today)
            if name in tiers:
                ledger.choose_tier(db, name, tiers[name])
                account = ledger.adopt(db, name, category, today)
            # It may be an old category under a new name, whose day has already begun.
            if name not in known and any(ledger.status_of(db, old, today) for old in gone):
                ledger.enter(db, name, today, "resting")
            accounts.append(account)
        return accounts

    def _tighten(self, db: Database, account: ledger.Account, today: int) -> None:
        """A stricter tier or plan applies to today's slots. A looser one waits for tomorrow."""
        if slots.cost(db, account.category, today) > account.daily:
            slots.discard(db, account.category, today)
            self._slots.draw(db, account, today)

    def _open(self, db: Database, account: ledger.Account, today: int, consent: bool) -> None:
        name = account.category
        if ledger.status_of(db, name, today):
            return
        if ledger.damaged_on(db) == today:
            ledger.enter(db, name, today, "damaged", account.daily)
        elif not consent or wrong_clock.is_paused(db, today):
            return
        elif takes_part(db, account, today, self._plan.categories[name].lifetime_days):
            ledger.enter(db, name, today, "open")
            self._slots.draw(db, account, today)
        else:
            ledger.enter(db, name, today, "resting")

    def _seal(self, db: Database, now: float, close_today: bool) -> None:
        ended = [
            (category, day)
            for category, day in ledger.open_days(db)
            if now >= slots.sealing_time(day) or (close_today and day <= day_of(now))
        ]
        for category, day in ended:
            self._slots.seal(db, category, day)
        outbox.expire(db, day_of(now) - self._plan.late_days)
        if ended:
            outbox.trim(db)
        if close_today:
            outbox.make_due(db, now)

    def _drain(self, today: int) -> slots.Samples:
        samples = {name: each.drain(DRAIN_WAIT_SECONDS) for name, each in self.reservoirs.items()}
        for name, value in self._standing.items():
            for sample in samples[name].values():
                value = self._standing[name] = sample.last
            if value is not None:
                samples[name].setdefault(today, Sample(1, 0.0, value, [value]))
        return samples

    def _forget_events(self) -> None:
        self._standing = dict.fromkeys(self._standing)
        for reservoir in self.reservoirs.values():
            reservoir.reset()
