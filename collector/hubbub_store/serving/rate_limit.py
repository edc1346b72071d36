"""A limit on each sender's address, kept in memory and nowhere else."""

import logging
import math
import socket
import time
from collections import OrderedDict
from collections.abc import Callable

from fastapi import Request

from hubbub_store.serving.refusals import Refused

logger = logging.getLogger("hubbub")

# A device sends a few reports a day, so some thousands can share a carrier's address.
DEFAULT_PER_HOUR = 600
# About 15 MB. Past it, the address that has been quiet longest is forgotten.
MAX_ADDRESSES = 100_000
_HOUR = 3600.0
_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"


class RateLimiter:
    """Lets an address send `per_hour` requests at once, and as many more each hour.

    With None, the default applies to all but loopback, where simulated fleets run. 0 is no limit.
    """

    def __init__(self, per_hour: int | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._spares_loopback = per_hour is None
        self._per_hour = DEFAULT_PER_HOUR if per_hour is None else per_hour
        self._clock = clock
        # For each sender, when its allowance will be whole again.
        self._whole_at: OrderedDict[bytes, float] = OrderedDict()
        self._warned_of_proxy = False

    def admit(self, request: Request) -> None:
        """Count the request, or refuse it with 429. Call it from the event loop."""
        host = request.scope["client"][0] if request.scope.get("client") else ""
        if not self._per_hour or (self._spares_loopback and host in ("127.0.0.1", "::1")):
            return
        now, sender = self._clock(), _sender(host)
        whole_at = max(self._whole_at.get(sender, now), now) + _HOUR / self._per_hour
        # The slack is for rounding, which must not cost a sender its last request.
        if (wait := whole_at - now - _HOUR) > 1e-3:
            self._warn_of_untrusted_proxy(request, host)
            detail = f"An address may send {self._per_hour:,} reports an hour."
            raise Refused(429, "rate_limited", detail, math.ceil(wait))
        self._whole_at[sender] = whole_at
        self._whole_at.move_to_end(sender)
        while len(self._whole_at) > MAX_ADDRESSES or next(iter(self._whole_at.values())) < now:
            self._whole_at.popitem(last=False)

    def _warn_of_untrusted_proxy(self, request: Request, host: str) -> None:
        if not self._warned_of_proxy and host not in request.headers.get("x-forwarded-for", host):
            self._warned_of_proxy = True
            logger.warning(
                "A rate-limited request came through a proxy that is not trusted. If it is yours, "
                "name it in --trusted-proxies: until then all its devices share one limit."
            )


def _sender(host: str) -> bytes:
    """An IPv4 address or an IPv6 /64, since one subscriber holds a whole /64."""
    try:
        packed = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    except (OSError, ValueError):
        return b""
    return packed.removeprefix(_IPV4_IN_IPV6)[:8]
