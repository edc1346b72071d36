"""Keeps a device's copy of one model: the latest that it fetched, and the one of today's round."""

import math
import os
import threading
from pathlib import Path
from typing import Literal

from hubbub.client.days import SECONDS_PER_DAY, day_of
from hubbub.client.events import chance
from hubbub.learning.model import WEIGHT, Model
from hubbub.wire import Message

# Each failed fetch doubles the pause before the next.
FIRST_RETRY_SECONDS = 5.0
LONGEST_RETRY_SECONDS = 3600.0


class Copy(Message):
    """A file in the state folder."""

    format: Literal[1] = 1
    day: int
    model: Model


class Follower:
    """Time and the network drive all of it: no event, and no use of the model, changes a thing."""

    def __init__(self, metric: str, size: int, folder: Path) -> None:
        self._metric = metric
        self._bytes = size * WEIGHT.itemsize
        self._latest_path = folder / f"{metric}.latest.json"
        self._joined_path = folder / f"{metric}.round.json"
        # Spreads a fleet's daily fetches, which would otherwise all come at midnight.
        self._second_of_day = chance.uniform(0, SECONDS_PER_DAY)
        self._failed_at, self._pause = -math.inf, 0.0
        self.latest = self._read(self._latest_path)
        self.joined: Copy | None = None

    @property
    def longest_answer(self) -> int:
        return 2 * self._bytes + 1024

    def join(self, day: int) -> Model | None:
        """The model of the day's round: the first that is at hand and no older than yesterday.

        The caller holds the state's write lock, so every process of the app gets the same one.
        """
        if not _is_of(self.joined, day):
            self.joined = self._read(self._joined_path)
        if not _is_of(self.joined, day):
            self.joined = None
            if self.latest and _is_of(self.latest, day, day - 1):
                self.joined = _write(self._joined_path, Copy(day=day, model=self.latest.model))
        return self.joined.model if self.joined else None

    def is_due(self, now: float) -> bool:
        """Once a day: at a random time, or at once if the day has no round yet."""
        today = day_of(now)
        if _is_of(self.latest, today) or 0 <= now - self._failed_at < self._pause:
            return False
        return not _is_of(self.joined, today) or now % SECONDS_PER_DAY >= self._second_of_day

    def take(self, answer: bytes | None, now: float) -> bool:
        """Keep the server's answer, if it is a model of this metric and size."""
        self._failed_at = now
        self._pause = min(max(2 * self._pause, FIRST_RETRY_SECONDS), LONGEST_RETRY_SECONDS)
        try:
            model = Model.from_json(answer or b"")
        except ValueError:
            return False
        if not self._fits(model):
            return False
        self.latest = _write(self._latest_path, Copy(day=day_of(now), model=model))
        self._pause = 0.0
        return True

    def _read(self, path: Path) -> Copy | None:
        try:
            copy = Copy.from_json(path.read_bytes())
        except (OSError, ValueError):
            return None
        return copy if self._fits(copy.model) else None

    def _fits(self, model: Model) -> bool:
        return (model.metric, len(model.float32)) == (self._metric, self._bytes)


def _is_of(copy: Copy | None, *days: int) -> bool:
    return copy is not None and copy.day in days


def _write(path: Path, copy: Copy) -> Copy:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        draft.write_bytes(copy.to_json())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return copy
