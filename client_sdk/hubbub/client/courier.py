"""Takes due reports from the outbox to their server, one request at a time."""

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
        self.renew()

    def renew(self) -> None:
        # Held while httpx loads: a child forked halfway would hang on its import lock.
        self.loading = threading.Lock()
        self._uploader: Uploader | None = None

    def deliver(self, deadline: float, impatient: bool) -> bool:
        """Upload until ``deadline`` on the monotonic clock. True when nothing due is left."""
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
                in_time = time.monotonic() < deadline
                request = outbox.claim(db, now, impatient, failing) if in_time else None
                if request is None:
                    self.next_attempt_at = outbox.next_attempt_at(db)
                    return not outbox.anything_due(db, now)
            verdict = self._send(request, deadline, now)
            self.problem = verdict.problem
            if verdict.outcome == "unconfirmed":
                failing.add(request.shuffled)
            last = request, verdict

    def _send(self, request: outbox.Request, deadline: float, now: float) -> outbox.Verdict:
        if self._uploader is None:
            with self.loading:
                from hubbub.client.upload import Uploader

                self._uploader = Uploader(self._transport)
        timeout = min(max(deadline - time.monotonic(), 0.05), REQUEST_SECONDS)
        return self._uploader.send(self._urls[request.shuffled], request, timeout, now)
