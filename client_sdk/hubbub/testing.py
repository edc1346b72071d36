"""Test an app's instrumentation with no server, no thread and no waiting."""

import json
import tempfile
from collections import defaultdict
from datetime import UTC, date, datetime, time
from os import PathLike
from typing import Any

import httpx

from hubbub.client.client import CLOSE_SECONDS, Client
from hubbub.client.days import SECONDS_PER_DAY
from hubbub.errors import HubbubError
from hubbub.kinds import Value
from hubbub.plan import Plan
from hubbub.wire import REPORTS_PATH, Acknowledgement, Envelope

__all__ = ["FakeCollector", "ManualClock", "RecordingClient"]


class ManualClock:
    """A clock that moves when told. It starts at Unix seconds, or at noon UTC of a date."""

    def __init__(self, start: float | date | None = None) -> None:
        start = datetime.now(UTC).date() if start is None else start
        if isinstance(start, date) and not isinstance(start, datetime):
            start = datetime.combine(start, time(12), UTC)
        self.now = start.timestamp() if isinstance(start, datetime) else float(start)

    def __call__(self) -> float:
        return self.now

    def advance(self, seconds: float = 0, *, days: float = 0) -> None:
        self.now += seconds + days * SECONDS_PER_DAY


class FakeCollector(httpx.BaseTransport):
    """A transport that acknowledges every report and keeps it. Clear ``online`` for an outage."""

    def __init__(self) -> None:
        self.online = True
        self.requests: list[httpx.Request] = []

    @property
    def envelopes(self) -> list[Envelope]:
        """What a collector could read: requests for a shuffler are encrypted, and left out."""
        return [
            Envelope.from_json(request.content)
            for request in self.requests
            if request.url.path.endswith(REPORTS_PATH)
        ]

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if not self.online:
            raise httpx.ConnectError("the fake collector is offline")
        self.requests.append(request)
        identity = json.loads(request.read())["id"]
        return httpx.Response(
            200, content=Acknowledgement(id=identity, status="accepted").to_json()
        )


class RecordingClient(Client):
    """A real ``Client`` that lists its events and raises what a real one would swallow.

    It has consent, a ``clock`` and a ``collector`` of its own, and a temporary state folder that
    ``close`` removes. Any of ``Client``'s options overrides these.
    """

    def __init__(self, plan: Plan | str | PathLike[str], **options: Any) -> None:
        self.clock = options.setdefault("clock", ManualClock())
        self.collector = options.setdefault("transport", FakeCollector())
        self._events: defaultdict[str, list[Value]] = defaultdict(list)
        self._folder = tempfile.TemporaryDirectory(prefix="hubbub-")
        defaults: dict[str, Any] = {
            "url": "https://collector.invalid",
            "shuffler_url": "https://shuffler.invalid",
            "state_dir": self._folder.name,
            "consent": True,
            "background": False,
        }
        try:
            super().__init__(plan, **defaults | options)
        except BaseException:
            self._folder.cleanup()
            raise

    def record(self, metric: str, value: object) -> None:
        kind = self.plan.metric(metric).kind
        event = kind.canonical(value)
        if event is None and not kind.ignores(value):
            raise HubbubError(f'this {type(value).__name__} is no valid {kind.name} for "{metric}"')
        if event is not None and self.consent:
            self._events[metric].append(event)
        super().record(metric, value)

    def recorded(self, metric: str) -> list[Value]:
        """The metric's events, in order, in the canonical form that is randomized."""
        return list(self._events[self.plan.metric(metric).name])

    def close(self, timeout: float = CLOSE_SECONDS) -> None:
        super().close(timeout)
        self._folder.cleanup()

    def _failed(self, error: Exception) -> None:
        raise error
