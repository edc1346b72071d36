"""Estimation off the event loop: once for each question and state of the data."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from hubbub_aggregator.results import Estimates
from hubbub_store.serving import overloaded

# Different questions being worked on or waiting. Past it, new ones get a 503.
MAX_IN_PROGRESS = 64
# What the cache may hold: a row costs about 2 kB, with its JSON.
MAX_CACHED_ROWS = 150_000
MAX_RENDERINGS = 8
_ROWS_OF_OVERHEAD = 100


@dataclass
class Answer:
    revision: Hashable
    result: Estimates
    rows: int
    _renderings: dict[Hashable, bytes] = field(default_factory=dict)

    async def rendered(self, view: Hashable, render: Callable[[Estimates], bytes]) -> bytes:
        if (body := self._renderings.get(view)) is None:
            body = await asyncio.to_thread(render, self.result)
            if len(self._renderings) >= MAX_RENDERINGS:
                self._renderings.clear()
            self._renderings[view] = body
        return body


class Answers:
    """Use it from the event loop only."""

    def __init__(self) -> None:
        self._cached: OrderedDict[Hashable, Answer] = OrderedDict()
        self._cached_rows = 0
        self._in_progress: dict[Hashable, asyncio.Future[Answer]] = {}
        # Searches queue apart, so that a quick question never waits behind one.
        self._quick = ThreadPoolExecutor(2, thread_name_prefix="estimate")
        self._slow = ThreadPoolExecutor(1, thread_name_prefix="search")

    async def get(
        self,
        key: Hashable,
        revision: Hashable,
        compute: Callable[[], Estimates],
        *,
        slow: bool = False,
        stale_will_do: bool = False,
    ) -> Answer:
        """An answer no older than `revision`. `compute` must read the store afresh."""
        cached = self._cached.get(key)
        if cached is not None:
            self._cached.move_to_end(key)
            if cached.revision == revision:
                return cached
            if stale_will_do:
                if key not in self._in_progress and len(self._in_progress) < MAX_IN_PROGRESS:
                    self._start(key, revision, compute, slow)
                return cached

        # One run for each key at a time. A run that began before this request may have read older
        # data; the one after it cannot have.
        if earlier := self._in_progress.get(key):
            answer = await asyncio.shield(earlier)
            if answer.revision == revision or stale_will_do:
                return answer
        run = self._in_progress.get(key) or self._start(key, revision, compute, slow)
        return await asyncio.shield(run)

    def close(self) -> None:
        for pool in (self._quick, self._slow):
            pool.shutdown(wait=False, cancel_futures=True)

    def _start(
        self, key: Hashable, revision: Hashable, compute: Callable[[], Estimates], slow: bool
    ) -> asyncio.Future[Answer]:
        if len(self._in_progress) >= MAX_IN_PROGRESS:
            raise overloaded()

        def answer() -> Answer:
            result = compute()
            return Answer(revision, result, len(result.rows()) + _ROWS_OF_OVERHEAD)

        def finish(run: asyncio.Future[Answer]) -> None:
            del self._in_progress[key]
            if run.cancelled() or run.exception():
                # Or readers who accept stale answers would never hear of the failure.
                self._forget(key)
            else:
                self._keep(key, run.result())

        run = asyncio.get_running_loop().run_in_executor(
            self._slow if slow else self._quick, answer
        )
        run.add_done_callback(finish)
        self._in_progress[key] = run
        return run

    def _keep(self, key: Hashable, answer: Answer) -> None:
        self._forget(key)
        while self._cached and self._cached_rows + answer.rows > MAX_CACHED_ROWS:
            self._forget(next(iter(self._cached)))
        self._cached[key] = answer
        self._cached_rows += answer.rows

    def _forget(self, key: Hashable) -> None:
        if answer := self._cached.pop(key, None):
            self._cached_rows -= answer.rows
