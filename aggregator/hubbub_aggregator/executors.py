"""Where map-and-sum work runs: this machine's cores, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from typing import Self, TypeVar

from hubbub.errors import HubbubError

Item = TypeVar("Item")
Result = TypeVar("Result")

# One task runs while the next waits: workers never idle, and results cannot pile up.
TASKS_IN_FLIGHT_PER_WORKER = 2
# Each process takes about 100 MB, and one caller cannot keep more of them busy.
MAX_PROCESSES = 8
CLUSTER_TIMEOUT_SECONDS = 20
_KILLED = "a worker process was killed before it finished, most likely for lack of memory"


class WorkersError(HubbubError):
    """The workers failed, not the work."""


class Workers:
    """An ordered, bounded `map` on a process pool or, given a `scheduler` address, on Dask.

    With `processes=1` everything runs in the calling process.
    """

    def __init__(self, scheduler: str | None = None, processes: int | None = None) -> None:
        self.count = processes or min(_usable_cores(), MAX_PROCESSES)
        self._scheduler = scheduler
        self._executor: Executor | None = None
        self._resources = ExitStack()
        self._causes: dict[type[Exception], str] = {BrokenExecutor: _KILLED}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()
        self._executor = None

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `function(item)` in the order of `items`, reading only a few items ahead."""
        remaining = iter(items)
        first = list(islice(remaining, 2))
        everything = chain(first, remaining)
        if self._scheduler is None and (self.count == 1 or len(first) < 2):
            yield from map(function, everything)
            return
        executor = self._started()
        in_flight: deque[Future[Result]] = deque()
        try:
            for item in everything:
                in_flight.append(executor.submit(function, item))
                if len(in_flight) >= TASKS_IN_FLIGHT_PER_WORKER * self.count:
                    yield in_flight.popleft().result()
            while in_flight:
                yield in_flight.popleft().result()
        except tuple(self._causes) as error:
            cause = next(text for kind, text in self._causes.items() if isinstance(error, kind))
            raise WorkersError(cause) from error
        finally:
            for future in in_flight:
                future.cancel()

    def _started(self) -> Executor:
        if self._executor is None:
            self._executor = self._join(self._scheduler) if self._scheduler else self._start_pool()
        return self._executor

    def _start_pool(self) -> Executor:
        # Spawned, since a fork would copy the locks of the caller's threads.
        pool = ProcessPoolExecutor(self.count, multiprocessing.get_context("spawn"), _follow_parent)
        return self._resources.enter_context(pool)

    def _join(self, scheduler: str) -> Executor:
        try:
            from distributed import Client, KilledWorker
            from distributed.client import ClosedClientError
        except ModuleNotFoundError as error:
            raise WorkersError("--scheduler needs Dask: pip install 'hubbub[dask]'") from error
        try:
            client = Client(scheduler, timeout=CLUSTER_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WorkersError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
        self._resources.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=CLUSTER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise WorkersError(f"the Dask scheduler at {scheduler} has no workers") from error
        self.count = sum(client.nthreads().values())
        lost = f"lost the connection to the Dask scheduler at {scheduler}"
        self._causes = {KilledWorker: _KILLED, CancelledError: lost, ClosedClientError: lost}
        # Impure, or Dask would hash every argument and merge tasks that look alike.
        executor: Executor = client.get_executor(pure=False)
        return executor


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, which shuts the pool down, and go when a killed parent does."""

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
