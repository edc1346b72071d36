"""When receipts and counters are deleted."""

import logging
import time
from collections.abc import Callable
from datetime import date, timedelta

from hubbub.plan import Plan
from hubbub_store import Database, milestones, retention
from hubbub_store.milestones import Milestone

logger = logging.getLogger("hubbub")

# Receipts outlive the upload window by this much, for collectors whose clocks are behind.
RECEIPT_GRACE_DAYS = 2
# Deleting cannot be undone, so a date this far past the last sweep must hold for a while first:
# a clock that jumps a year ahead and is put right costs nothing.
SUSPICIOUS_JUMP_DAYS = 3
PROBATION_SECONDS = 3600


class Sweeper:
    def __init__(
        self,
        database: Database,
        plan: Plan,
        today: Callable[[], date],
        stopwatch: Callable[[], float] = time.monotonic,
    ) -> None:
        self._database = database
        self._plan = plan
        self._today = today
        self._stopwatch = stopwatch
        self._jump_seen_at: float | None = None

    def step(self) -> bool:
        """Delete some of what has expired. Returns whether more is left."""
        today = self._today()
        if not self._believes(today):
            return False
        retention.delete_reports(self._database, first_retained(self._plan, today))
        first_open = today - timedelta(self._plan.late_days + RECEIPT_GRACE_DAYS)
        return retention.delete_some_receipts(self._database, first_open)

    def _believes(self, today: date) -> bool:
        with self._database.reading() as connection:
            last = milestones.read(connection, Milestone.SWEPT_ON)
        if last is not None and (today - last).days > SUSPICIOUS_JUMP_DAYS:
            if self._jump_seen_at is None:
                self._jump_seen_at = self._stopwatch()
                message = (
                    "The date went from %s to %s. Unless it goes back, retention resumes in 1 h."
                )
                logger.warning(message, last, today)
            if self._stopwatch() - self._jump_seen_at < PROBATION_SECONDS:
                return False
        self._jump_seen_at = None
        if last != today:
            milestones.write(self._database, Milestone.SWEPT_ON, today)
        return True


def first_retained(plan: Plan, today: date) -> date:
    return today - timedelta(plan.retention_days)
