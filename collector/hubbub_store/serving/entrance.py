"""How much a sender may upload: a report now and then, or with the relay token, in bulk."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from fastapi import Request

from hubbub.plan import Plan
from hubbub.wire import MAX_ENVELOPE_BYTES
from hubbub_store.serving.bodies import BodyBudget, read_body
from hubbub_store.serving.rate_limit import RateLimiter
from hubbub_store.serving.refusals import Refused
from hubbub_store.serving.tokens import has_token

# Room for an envelope's other fields, and for a report of an older, wider definition.
MIN_ANONYMOUS_BYTES = 64 << 10
# Bulk bodies being read or committed. Each is held about three times: text, reports and row.
MAX_BULK_BYTES_IN_HAND = 2 * MAX_ENVELOPE_BYTES

_NEEDS_TOKEN = "More than one report needs the relay token, as `Authorization: Bearer ...`."

Answer = TypeVar("Answer")


def relay_token_required() -> Refused:
    return Refused(
        401, "relay_token_required", _NEEDS_TOKEN, headers={"WWW-Authenticate": "Bearer"}
    )


class Entrance:
    def __init__(self, plan: Plan, relay_token: str | None, rate_limit: int | None) -> None:
        widths = [
            definition.randomizer.width
            for metric in plan.metrics.values()
            for definition in metric.definitions.values()
        ]
        self._anonymous_bytes = max(MIN_ANONYMOUS_BYTES, 2 * max(widths, default=0))
        self._relay_token = relay_token
        self._limiter = RateLimiter(rate_limit)
        self._bulk = BodyBudget(MAX_BULK_BYTES_IN_HAND)

    def is_relay(self, request: Request) -> bool:
        """A wrong token is refused, and counts against its sender's limit like any request."""
        try:
            return has_token(request, self._relay_token)
        except Refused:
            self._limiter.admit(request)
            raise

    async def receive(
        self, request: Request, handle: Callable[[bytes, bool], Awaitable[Answer]]
    ) -> Answer:
        """Read the body within the sender's limits, and await `handle(body, is_relay)`."""
        if not self.is_relay(request):
            self._limiter.admit(request)
            return await handle(
                await read_body(request, self._anonymous_bytes, _NEEDS_TOKEN), False
            )

        with self._bulk.reserved(request, MAX_ENVELOPE_BYTES):
            body = await read_body(request, MAX_ENVELOPE_BYTES, "Send smaller envelopes.")
            return await handle(body, True)
