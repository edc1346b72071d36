"""What the simulator needs from whatever takes its reports."""

import datetime
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, Self, TypeVar

import httpx

from hubbub.errors import HubbubError
from hubbub.plan import Metric, Plan
from hubbub_aggregator.executors import Workers
from hubbub_sim.crowd import Batch

Result = TypeVar("Result")
# The first and the last.
Days = tuple[datetime.date, datetime.date]

logger = logging.getLogger(__name__)

# Long enough for a database to restart.
PATIENCE_SECONDS = 120.0
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 3.0


class Stopped(Exception):
    """`Pipeline.stop` was set."""


class Pipeline(ABC):
    # What an SDK device is given.
    plan: Plan
    collector_url: str
    shuffler_url: str
    transport: httpx.BaseTransport

    def __init__(self) -> None:
        self.patience = PATIENCE_SECONDS
        # Heeded between uploads, so that every acknowledged report is still booked.
        self.stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.transport.close()

    @abstractmethod
    def prepare(self, days: int) -> None:
        """Refuse, before anything is sent, a run that could not succeed."""

    @abstractmethod
    def send(self, batches: Iterable[Batch], workers: Workers) -> Iterator[Batch]:
        """Yield each batch once its reports are safely there."""

    @abstractmethod
    def estimates(
        self, metric: Metric, days: Days, unlisted: Sequence[str], top: int
    ) -> dict[str, Any] | None:
        """The HTTP body, with the `unlisted` candidates scored too. None if out of reach."""

    def persist(self, attempt: Callable[[], str | None]) -> None:
        """Repeat `attempt`, which returns what went wrong, until nothing does."""
        deadline, pause = time.monotonic() + self.patience, _FIRST_PAUSE_SECONDS
        while (problem := attempt()) is not None:
            if time.monotonic() > deadline:
                raise HubbubError(f"gave up after {self.patience:g} seconds: {problem}")
            if pause == _FIRST_PAUSE_SECONDS:
                logger.warning("%s Trying again.", problem)
            self.pause(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def pause(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise Stopped


def worked(
    work: Callable[[Batch], Result], batches: Iterable[Batch], workers: Workers
) -> Iterator[tuple[Batch, Result]]:
    ours, theirs = tee(batches)
    return zip(ours, workers.map(work, theirs), strict=True)
