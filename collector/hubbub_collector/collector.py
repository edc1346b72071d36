"""A running collector: what its routes share."""

from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path

from fastapi import Request
from prometheus_client import CollectorRegistry, Counter, Gauge

from hubbub.plan import Plan
from hubbub.wire import Acknowledgement
from hubbub_collector.admission import Admission, day_too_old
from hubbub_store import Database
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.serving import Clock, GroupCommit, utc_today
from hubbub_store.serving.entrance import Entrance, relay_token_required
from hubbub_store.uploads import Outcome, Upload, store_uploads


@dataclass(frozen=True)
class CollectorSettings:
    relay_token: str | None = field(default=None, repr=False)
    """Lets a sender put many reports in an envelope, and lifts its rate limit."""
    rate_limit: int | None = None
    """Anonymous envelopes an hour from one address: see `RateLimiter`."""
    keys: Path | None = None
    """The keyring that opens shuffled reports."""


class Collector:
    def __init__(
        self, plan: Plan, database: Database, settings: CollectorSettings, clock: Clock
    ) -> None:
        self.plan = plan
        self.database = database
        self.settings = settings
        self.known = KnownDefinitions(database, plan)
        self.admission = Admission(plan, self.known, self.today)
        self.entrance = Entrance(plan, settings.relay_token, settings.rate_limit)
        self.commits: GroupCommit[Upload, Outcome] = GroupCommit(partial(store_uploads, database))
        self.registry = CollectorRegistry()
        self._clock = clock

        waiting = Gauge("hubbub_queued_envelopes", "Waiting for a commit.", registry=self.registry)
        waiting.set_function(lambda: self.commits.waiting)
        # With no label for the metric: a scrape must not tell what a lone connection sent.
        self._accepted = Counter("hubbub_accepted_reports", "Stored.", registry=self.registry)
        self._repeated = Counter("hubbub_repeated_reports", "Sent again.", registry=self.registry)

    def today(self) -> date:
        return utc_today(self._clock)

    def require_relay(self, request: Request) -> None:
        if not self.entrance.is_relay(request):
            raise relay_token_required()

    async def accept(self, upload: Upload) -> Acknowledgement:
        """Returns once the upload, or an earlier one with its receipt, is durably stored."""
        outcome = await self.commits.submit(upload, len(upload.payload))
        if outcome is Outcome.DAY_CLOSED:
            raise day_too_old(self.plan)
        if outcome is Outcome.REPEATED:
            self._repeated.inc(upload.reports)
            return Acknowledgement(id=upload.receipt.hex(), status="repeated")
        self._accepted.inc(upload.reports)
        return Acknowledgement(id=upload.receipt.hex(), status="accepted")
