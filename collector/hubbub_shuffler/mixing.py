"""When a pool leaves, and in what order."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hubbub.entropy import Entropy
from hubbub.sealing import Labels
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.mixing.pools import Pool, expire, list_pools, release

# The next hop opens a part in under a second, and a retry repeats no more than that.
PART_REPORTS = 10_000
PART_BYTES = 4 << 20
# A larger crowd hides better, so a pool that is big enough still waits while it grows. These end
# the wait: a day, over which devices spread their uploads, and what mixes within seconds.
MAX_WAIT_SECONDS = 24 * 3600
FULL_POOL_BYTES = 128 << 20


class _Sighting(NamedTuple):
    reports: int
    big_enough_since: float


class Mixer:
    def __init__(self, database: Database, min_batch: int, window: Window) -> None:
        self._database = database
        self._min_batch = min_batch
        self._window = window
        # In memory only: the database holds no time of day.
        self._last_round: dict[bytes, _Sighting] = {}

    def run_round(self) -> None:
        now = self._window.clock()
        waiting = {}
        for pool in list_pools(self._database):
            if not self._is_big_enough(pool):
                if self._window.is_closed(pool.day):
                    expire(self._database, pool)
                continue
            before = self._last_round.get(pool.id, _Sighting(0, now))
            if self._is_due(pool, before, now):
                release(self._database, pool, mix)
            else:
                waiting[pool.id] = before._replace(reports=pool.reports)
        self._last_round = waiting

    def _is_big_enough(self, pool: Pool) -> bool:
        promised = Labels.from_json(pool.labels).min_batch
        if pool.expected:
            # An earlier shuffler's batch stays whole, so the collector sees every hop's crowd.
            return pool.reports >= max(promised, pool.expected)
        return pool.reports >= max(promised, self._min_batch)

    def _is_due(self, pool: Pool, before: _Sighting, now: float) -> bool:
        return (
            pool.expected > 0
            or pool.reports == before.reports
            or now - before.big_enough_since >= MAX_WAIT_SECONDS
            or pool.reports * pool.width >= FULL_POOL_BYTES
            or self._window.is_closed_to_devices(pool.day)
        )


def mix(pool: Pool, sealed: bytearray) -> Iterator[bytes]:
    """The pool's reports in an order drawn from the operating system, in parts of even size.

    Random bytes stand in for unreadable reports and for copies. The collector cannot open them,
    and leaves them out of the batch's size.
    """
    one_report = np.dtype((np.void, pool.width))
    reports = np.unique(np.frombuffer(sealed, one_report))
    if missing := pool.reports - len(reports):
        reports = np.append(reports, np.frombuffer(os.urandom(missing * pool.width), one_report))
    per_part = max(1, min(PART_REPORTS, PART_BYTES // pool.width))
    order = Entropy.system().shuffled(len(reports))
    for places in np.array_split(order, math.ceil(len(order) / per_part)):
        yield reports[places].tobytes()
