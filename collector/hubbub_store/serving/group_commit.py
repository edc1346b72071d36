"""Many requests, one durable commit."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from hubbub_store.errors import StoreUnavailable
from hubbub_store.serving.refusals import overloaded

logger = logging.getLogger("hubbub")

# About a second of work. A longer queue would only turn refusals into timeouts.
MAX_WAITING_ITEMS = 4096
MAX_WAITING_BYTES = 128 << 20
# A commit costs as much as ten requests. So while requests keep coming, a group stays open: for
# up to this many ticks.
GATHER_TICKS = 10
TICK_SECONDS = 0.001

Item = TypeVar("Item")
Result = TypeVar("Result")


class GroupCommit(Generic[Item, Result]):
    """While one group is being written, the next gathers. A lone item never waits.

    `commit` runs on a thread of its own, and returns a result for each item, in order.
    """

    def __init__(
        self,
        commit: Callable[[Sequence[Item]], Sequence[Result]],
        max_items: int = MAX_WAITING_ITEMS,
        max_bytes: int = MAX_WAITING_BYTES,
    ) -> None:
        self._commit = commit
        self._max_items = max_items
        self._max_bytes = max_bytes
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="commit")
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._waiting_bytes = 0
        self._writer: asyncio.Task[None] | None = None
        self._outage = False

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def submit(self, item: Item, size: int) -> "asyncio.Future[Result]":
        """Resolves once the item is committed. Raises a 503 at once when the queue is full."""
        if len(self._waiting) >= self._max_items or self._waiting_bytes >= self._max_bytes:
            raise overloaded()
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((item, future))
        self._waiting_bytes += size
        if self._writer is None:
            self._writer = loop.create_task(self._write_groups())
        return future

    def close(self) -> None:
        """Wait for the commit in progress."""
        self._thread.shutdown()

    async def _write_groups(self) -> None:
        try:
            while self._waiting:
                await self._write_group()
                await self._gather()
        finally:
            self._writer = None

    async def _gather(self) -> None:
        seen = 0
        for _ in range(GATHER_TICKS):
            if len(self._waiting) == seen:
                return
            seen = len(self._waiting)
            await asyncio.sleep(TICK_SECONDS)

    async def _write_group(self) -> None:
        group, self._waiting, self._waiting_bytes = self._waiting, [], 0
        results = await asyncio.get_running_loop().run_in_executor(
            self._thread, self._commit_or_isolate, [item for item, _ in group]
        )
        for (_, future), result in zip(group, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    def _commit_or_isolate(self, items: Sequence[Item]) -> Sequence[Result | Exception]:
        try:
            results = self._commit(items)
        except StoreUnavailable as error:
            if not self._outage:
                logger.warning("Uploads get 503 while the database is unavailable: %s", error)
            self._outage = True
            return [StoreUnavailable(str(error)) for _ in items]
        except Exception as error:
            if len(items) == 1:
                return [error]
            half = len(items) // 2
            return [*self._commit_or_isolate(items[:half]), *self._commit_or_isolate(items[half:])]
        self._outage = False
        return results
