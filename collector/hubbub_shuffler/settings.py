"""How one shuffler is run."""

from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_INTERVAL = 60.0
MIN_INTERVAL = 0.01
# Several rounds must fit between a day's closing to devices and its closing at the collector.
MAX_INTERVAL = 600.0


@dataclass(frozen=True)
class ShufflerSettings:
    keys: Path
    forward_to: str
    """The URL of the collector, or of the next shuffler."""
    forward_token: str = field(repr=False)
    """That hop's relay token."""
    relay_token: str | None = field(default=None, repr=False)
    """Admits an earlier shuffler's batches, and envelopes of many reports."""
    rate_limit: int | None = None
    interval: float = DEFAULT_INTERVAL
    """Seconds between rounds of mixing."""
