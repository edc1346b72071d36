"""The SDK's one thread, and how it lives through its host's forks and exit."""

import atexit
import os
import sys
import threading
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

# Ticks start a second apart and slow to a minute: what a kill can lose, against disk wear.
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0


class Worker:
    """Runs ``tick`` on a schedule that no event can alter, and jobs in between."""

    def __init__(self, tick: Callable[[], None], seconds_until_due: Callable[[], float]) -> None:
        self._tick = tick
        self._seconds_until_due = seconds_until_due
        # SimpleQueue alone among queues may be used from a signal handler or finaliser.
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="hubbub", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def ask(self, job: Callable[[], bool], timeout: float) -> bool:
        """The job's answer, or False if it is not there in time."""
        answer: SimpleQueue[bool] = SimpleQueue()
        self.submit(lambda: answer.put(job()))
        try:
            return answer.get(timeout=timeout)
        except Empty:
            return False

    def stop(self, timeout: float) -> None:
        self._jobs.put(None)
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout)

    def _run(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            wait = max(min(pause, self._seconds_until_due()), FIRST_PAUSE_SECONDS)
            try:
                job = self._jobs.get(timeout=wait)
            except Empty:
                job = self._tick
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            if job is None:
                return
            job()


class ExitHook:
    """Calls ``close`` at exit, even in multiprocessing's forks, which skip ``atexit``."""

    def __init__(self, close: Callable[[], None]) -> None:
        self._close = close
        self._cancel_finalizer: Callable[[], None] = lambda: None
        atexit.register(close)
        self._add_finalizer()

    def renew_after_fork(self) -> None:
        # multiprocessing clears a child's finalizers after the fork, then runs these callbacks.
        if util := sys.modules.get("multiprocessing.util"):
            util.register_after_fork(self, ExitHook._add_finalizer)

    def cancel(self) -> None:
        atexit.unregister(self._close)
        self._cancel_finalizer()

    def _add_finalizer(self) -> None:
        if util := sys.modules.get("multiprocessing.util"):
            self._cancel_finalizer = util.Finalize(None, self._close, exitpriority=0).cancel


Guest = TypeVar("Guest")
Locks = Callable[[Guest], list["threading.Lock"]]

FORK_WAIT_SECONDS = 5.0

# Fork hooks belong to the process and cannot be removed, so one set of them serves every client.
_guests: dict[weakref.ref[Any], tuple[Locks[Any], Callable[[Any], None]]] = {}
_forking = threading.local()


def follow_forks(guest: Guest, locks: Locks[Guest], renew: Callable[[Guest], None]) -> None:
    """Make every fork wait for the guest's ``locks``, and call ``renew`` in the child."""
    _guests[weakref.ref(guest, _guests.pop)] = locks, renew


def _before_fork() -> None:
    _forking.held = [
        lock
        for reference, (locks, _) in _guests.copy().items()
        if (guest := reference())
        for lock in locks(guest)
        if lock.acquire(timeout=FORK_WAIT_SECONDS)
    ]


def _in_parent() -> None:
    for lock in vars(_forking).pop("held", []):
        lock.release()


def _in_child() -> None:
    for reference, (_, renew) in _guests.copy().items():
        if guest := reference():
            renew(guest)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
