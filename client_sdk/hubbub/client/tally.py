"""How many events each open slot has seen, kept where the state folder does not show it.

Keeping the n-th event with probability 1/n across runs needs n, and n shows activity. So tallies
live in the user's runtime folder, which backups skip and most Linux systems hold in memory, and
only until their slots are sealed. Losing them costs no privacy: the next event wins the slot.
"""

import hashlib
import json
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs


class Tally(NamedTuple):
    events: int = 0
    last_at: float = 0.0


# By the slot's stamp. Every save draws a new one, so a save that failed leaves no stale tally.
Tallies = dict[str, Tally]


class TallyFile:
    """Used while the state is locked. Where there can be no file, this process counts alone."""

    def __init__(self, state_folder: Path) -> None:
        self._own: Tallies = {}
        self._path: Path | None = None
        name = hashlib.sha256(os.fsencode(os.path.realpath(state_folder))).hexdigest()[:32]
        # The folder's fallbacks announce themselves, and the host's stderr is not ours.
        with suppress(OSError, RuntimeError), warnings.catch_warnings(action="ignore"):
            self._path = platformdirs.user_runtime_path("hubbub", False, ensure_exists=True) / name

    def load(self) -> Tallies:
        with suppress(OSError, ValueError):
            if self._path:
                stored = json.loads(self._path.read_bytes())
                return self._own | {stamp: Tally(*tally) for stamp, tally in stored.items()}
        return dict(self._own)

    def store(self, tallies: Tallies) -> None:
        self._own = {stamp: tally for stamp, tally in tallies.items() if tally.events}
        with suppress(OSError):
            if self._path and self._own:
                self._path.touch(0o600)
                self._path.write_text(json.dumps(self._own))
            elif self._path:
                self._path.unlink()
