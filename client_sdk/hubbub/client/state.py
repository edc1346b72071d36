"""The state folder: one SQLite file that processes share, and what happens when it is damaged."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hubbub.client.schema import MIGRATIONS
from hubbub.errors import HubbubError

STATE_FILE = "state.sqlite3"
# SQLite takes an empty or missing file for a new one. This mark tells a loss from a first run.
INSTALLED_MARK = "installed"
# Consent is a file's existence, because removing a file needs no lock and no free space.
CONSENT_MARK = "consent"
# Transactions take milliseconds. A longer wait would eat the time allowed for exit.
WAIT_SECONDS = 0.75
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Database = sqlite3.Connection


class StateError(HubbubError):
    """The state cannot be used now. Nothing is sealed or sent until it can."""


class DamagedState(StateError):
    """The state will never be readable again."""


class State:
    """Short transactions, each on a connection of its own, so that none crosses a fork."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.lock = threading.Lock()
        self._file = self.folder / STATE_FILE
        self._mark = self.folder / INSTALLED_MARK
        self.consent_mark = self.folder / CONSENT_MARK
        self._checked = False

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One durable transaction, alone among all processes."""
        with self._connected("rwc") as db:
            # Overwrite deleted rows, and keep no log that outlives a transaction.
            db.execute("PRAGMA secure_delete = ON")
            # EXTRA also syncs the journal's removal: a power cut cannot undo a debit.
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("BEGIN IMMEDIATE")
            if (version := self._version(db)) < len(MIGRATIONS):
                _migrate(db, version)
            yield db
            db.execute("COMMIT")
            if not self._mark.exists():
                self._mark.touch()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        # Not read-only: after a kill, reading starts with rolling the journal back.
        with self._connected("rw") as db:
            db.execute("BEGIN")
            # Older state is upgraded for this look alone: the transaction is never committed.
            _migrate(db, self._version(db))
            yield db

    def replace_damaged(self, write_off: Callable[[Database], None]) -> None:
        """Start again. A kill halfway leaves an empty file, which still counts as damaged."""
        with self._connected("rwc") as db:
            self._mark.touch()
            os.truncate(self._file, 0)
            db.execute("BEGIN IMMEDIATE")
            _migrate(db, db.execute("PRAGMA user_version").fetchone()[0])
            write_off(db)
            db.execute("COMMIT")

    def _version(self, db: Database) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise StateError(f"{self._file} was written by a newer Hubbub. Upgrade to use it.")
        if version <= 0 and self._mark.exists():
            raise DamagedState(f"{self._file} is damaged: it has been emptied.")
        if not self._checked and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise DamagedState(f"{self._file} is damaged: its pages do not fit together.")
        self._checked = True
        return version

    @contextmanager
    def _connected(self, mode: str) -> Iterator[Database]:
        lock = self.lock
        if not lock.acquire(timeout=WAIT_SECONDS):
            raise StateError(f"{self._file} is busy.")
        try:
            if "c" in mode:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            address = f"{self._file.as_uri()}?mode={mode}"
            db = sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, uri=True)
            with closing(db):
                db.row_factory = sqlite3.Row
                yield db
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE_CODES:
                raise DamagedState(f"{self._file} is damaged: {error}.") from error
            raise StateError(f"Cannot use {self._file}: {error}.") from error
        finally:
            lock.release()


def _migrate(db: Database, version: int) -> None:
    for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
        for statement in statements:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {number}")
