"""When a pool leaves. A larger crowd hides better, so one that is still growing waits."""

from typing import NamedTuple

from hubbub.sealing import Labels
from hubbub_shuffler.permutation import permuted_parts
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.mixing.pools import Pool, expire, list_pools, release

# A pool has stopped growing once it has stood still for this share of the time it took to fill.
# A trickle is then not cut at its first lull, which would leave the rest too few to mix.
LULL_SHARE = 0.1
# These end the wait: a day, over which devices spread their uploads, and what mixes in seconds.
MAX_WAIT_SECONDS = 24 * 3600
FULL_POOL_BYTES = 128 << 20


class _Growth(NamedTuple):
    reports: int
    first_seen: float
    last_grew: float
    last_too_small: float


class Mixer:
    def __init__(self, database: Database, min_batch: int, window: Window) -> None:
        self._database = database
        self._min_batch = min_batch
        self._window = window
        # In memory only: the database holds no time of day.
        self._last_round: dict[bytes, _Growth] = {}

    def run_round(self) -> None:
        now = self._window.clock()
        waiting = {}
        for pool in list_pools(self._database):
            growth = self._last_round.get(pool.id, _Growth(0, now, now, now))
            if not self._is_big_enough(pool):
                growth = growth._replace(last_too_small=now)
                if self._window.is_closed(pool.day):
                    expire(self._database, pool)
                    continue
            elif self._is_due(pool, growth, now):
                release(self._database, pool, permuted_parts)
                continue
            if pool.reports != growth.reports:
                growth = growth._replace(reports=pool.reports, last_grew=now)
            waiting[pool.id] = growth
        self._last_round = waiting

    def _is_big_enough(self, pool: Pool) -> bool:
        promised = Labels.from_json(pool.labels).min_batch
        # An earlier shuffler's batch stays whole, so the collector sees every hop's crowd.
        return pool.reports >= max(promised, pool.expected or self._min_batch)

    def _is_due(self, pool: Pool, growth: _Growth, now: float) -> bool:
        lull = LULL_SHARE * (growth.last_grew - growth.first_seen)
        return (
            pool.expected > 0
            or (pool.reports == growth.reports and now - growth.last_grew >= lull)
            or now - growth.last_too_small >= MAX_WAIT_SECONDS
            or pool.reports * pool.width >= FULL_POOL_BYTES
            or self._window.is_closed_to_devices(pool.day)
        )
