"""The injected clock."""

from collections.abc import Callable
from datetime import UTC, date, datetime

Clock = Callable[[], float]
"""Seconds since 1970, as `time.time` gives them."""


def utc_today(clock: Clock) -> date:
    return datetime.fromtimestamp(clock(), UTC).date()
