"""What an operator tells the aggregator, beyond its plan and database."""

from dataclasses import dataclass, field
from pathlib import Path

from hubbub.errors import HubbubError
from hubbub_store.serving import is_loopback


@dataclass(frozen=True)
class AggregatorSettings:
    read_token: str | None = field(default=None, repr=False)
    public: bool = False
    truth: Path | None = None
    """A simulation's truth, for the dashboard alone."""
    scheduler: str | None = None
    """A Dask cluster for scoring long lists of candidates."""

    def __post_init__(self) -> None:
        if self.read_token and self.public:
            raise HubbubError("Give a read token or --public, not both.")

    def check_exposure(self, host: str) -> None:
        if not (self.read_token or self.public or is_loopback(host)):
            raise HubbubError(
                f"On {host!r}, other machines could read the estimates. "
                "Set HUBBUB_READ_TOKEN, or pass --public if that is what you want."
            )
