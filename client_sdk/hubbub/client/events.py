"""Events between ``record`` and the next save: a bounded sample, in memory only."""

import random
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import groupby

from hubbub.client.days import SECONDS_PER_DAY

# Long enough that thinning costs an event almost nothing, short enough to hold large vectors.
THIN_AFTER_EVENTS = 128
# Only today and yesterday can still have open slots.
DAYS_KEPT = 2

# Which event is kept has no bearing on epsilon, but the host's generator must stay untouched.
chance = random.SystemRandom()


@dataclass
class Sample:
    """One day's unsaved events of one metric: a uniform draw for each slot, and the last."""

    count: int = 0
    last_at: float = 0.0
    last: object = field(default=None, repr=False)
    draws: list[object] = field(default_factory=list, repr=False)


class Reservoir:
    """Takes events from any thread, signal handler or finaliser, and never makes one wait."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self.reset()

    def reset(self) -> None:
        """Forget everything, the lock too: after a fork its holder may no longer exist."""
        self._recent: deque[tuple[float, object]] = deque()
        self._samples: dict[int, Sample] = {}
        self._thinning = threading.Lock()

    def add(self, now: float, value: object) -> None:
        self._recent.append((now, value))
        if len(self._recent) >= THIN_AFTER_EVENTS:
            self._with_lock(wait=0, drain=False)

    def drain(self, wait: float) -> dict[int, Sample]:
        """Hand over each day's sample and start afresh."""
        return self._with_lock(wait, drain=True)

    def _with_lock(self, wait: float, drain: bool) -> dict[int, Sample]:
        lock = self._thinning
        if not lock.acquire(timeout=wait):
            return {}
        try:
            self._thin()
            samples = self._samples
            if drain:
                self._samples = {}
            return samples
        finally:
            lock.release()

    def _thin(self) -> None:
        recent = self._recent
        events = [recent.popleft() for _ in range(len(recent))]
        for day, group in groupby(events, lambda event: event[0] // SECONDS_PER_DAY):
            self._absorb(self._samples.setdefault(int(day), Sample()), list(group))
        while len(self._samples) > DAYS_KEPT:
            del self._samples[next(iter(self._samples))]

    def _absorb(self, sample: Sample, events: list[tuple[float, object]]) -> None:
        sample.draws = sample.draws or [None] * self._slots
        sample.count += len(events)
        sample.last_at, sample.last = events[-1]
        for slot in range(self._slots):
            position = chance.randrange(sample.count)
            if position < len(events):
                sample.draws[slot] = events[position][1]
