"""Periodic work, each job on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import Counter

from hubbub_store.errors import StoreUnavailable

logger = logging.getLogger("hubbub")


@dataclass(frozen=True)
class Job:
    name: str
    seconds: float
    """The pause between runs. The first run is at start-up."""
    run: Callable[[], object]
    """Blocks for one short piece of work. Returning True asks to be run again without a pause."""


@contextmanager
def running_jobs(jobs: Sequence[Job], failures: Counter) -> Iterator[None]:
    """Leaving the block waits for the runs in progress."""
    stop = threading.Event()
    threads = [
        threading.Thread(target=_repeat, args=(job, stop, failures), name=job.name, daemon=True)
        for job in jobs
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _repeat(job: Job, stop: threading.Event, failures: Counter) -> None:
    failing = False
    while not stop.is_set():
        more = False
        try:
            more = job.run() is True
            failing = False
        except Exception as error:
            failures.labels(job.name).inc()
            # One line for an outage, however long it lasts.
            if not failing:
                expected = isinstance(error, StoreUnavailable)
                message = "The %s job failed and will be tried again: %s"
                logger.warning(message, job.name, error, exc_info=not expected)
            failing = True
        if not more:
            stop.wait(job.seconds)
