"""Takes due reports from the outbox to their server, one request at a time."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from hubbub.client import outbox
from hubbub.client.device import Device

if TYPE_CHECKING:
    import httpx

    from hubbub.client.upload import Uploader

# Applies to connecting, writing and reading in turn, so three of them fit in a lease.
REQUEST_SECONDS = outbox.LEASE_SECONDS / 3
SHORTEST_SECONDS = 0.05


class Courier:
    def __init__(
        self,
        device: Device,
        urls: Mapping[bool, str],
        clock: Callable[[], float],
        transport: "httpx.BaseTransport | None",
    ) -> None:
        """``urls`` gives the server for reports that are shuffled, and for those that are not."""
        self._device = device
        self._urls = urls
        self._clock = clock
        self._transport = transport
        self.problem: str | None = None
        self.next_attempt_at: float | None = None
        # On the monotonic clock: the timer's deliveries end here once the client is closing.
        self.closing_at = math.inf
        self.renew()

    def renew(self) -> None:
        # Held while httpx loads: a child forked halfway would hang on its import lock.
        self.loading = threading.Lock()
        self._uploader: Uploader | None = None

    def deliver(self, deadline: float, impatient: bool) -> bool:
        """Upload until ``deadline`` on the monotonic clock. True when nothing due is left.

        An ``impatient`` delivery ignores our own backoff, but not a server's Retry-After.
        """
        self.next_attempt_at = None
        failing: set[bool] = set()
        last = None
        while True:
            with self._device.state.writing() as db:
                now = self._clock()
                if last:
                    outbox.settle(db, *last, now)
                if not self._device.may_upload():
                    return True
                self.next_attempt_at = outbox.next_attempt_at(db)
                if not outbox.anything_due(db, now):
                    return True
                if time.monotonic() >= (deadline if impatient else min(deadline, self.closing_at)):
                    return False
                uploader = self._uploader
                request = outbox.claim(db, now, impatient, failing) if uploader else None
            if uploader is None:
                # Before any claim: loading is slow, and the person may opt out meanwhile.
                self._load()
                continue
            if request is None:
                return False
            verdict = uploader.send(self._urls[request.shuffled], request, _timeout(deadline), now)
            self.problem = verdict.problem
            if verdict.outcome == "unconfirmed":
                failing.add(request.shuffled)
            last = request, verdict

    def fetch(self, url: str, limit: int, deadline: float) -> bytes | None:
        """The body of a successful GET, cut off soon after ``limit`` bytes."""
        return (self._uploader or self._load()).fetch(url, limit, _timeout(deadline))

    def _load(self) -> "Uploader":
        with self.loading:
            from hubbub.client.upload import Uploader

            self._uploader = Uploader(self._transport)
            return self._uploader


def _timeout(deadline: float) -> float:
    return min(max(deadline - time.monotonic(), SHORTEST_SECONDS), REQUEST_SECONDS)
