"""Turns what an operator typed into an engine whose commits are durable."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from hubbub_store.errors import StoreError

# Longer than any one transaction of ours, shorter than a device waits for its reply.
LOCK_WAIT_SECONDS = 10

_EXAMPLES = "Use sqlite:///hubbub.db or postgresql://user:password@host/database."
_POSTGRES_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "30", "tcp_user_timeout": "30000"}


def engine_for(address: str | Path) -> Engine:
    """An engine for a database URL or the path of an SQLite file."""
    url = _parse(str(address))
    backend = url.get_backend_name()
    if backend == "sqlite":
        return _sqlite_engine(url)
    if backend in ("postgresql", "postgres"):
        return _postgres_engine(url)
    raise StoreError(f"Hubbub runs on SQLite and PostgreSQL, not on {backend!r}. {_EXAMPLES}")


def describe(engine: Engine) -> str:
    """The database's address, without the password or options (which can hold one too)."""
    return engine.url.set(drivername=engine.dialect.name, query={}).render_as_string()


def _parse(address: str) -> URL:
    if not address.startswith(("sqlite:", "postgres:", "postgresql:")) and "://" not in address:
        return URL.create("sqlite", database=address)
    try:
        return make_url(address)
    except (ArgumentError, ValueError):
        raise StoreError(f"The database URL cannot be read. {_EXAMPLES}") from None


def _sqlite_engine(url: URL) -> Engine:
    if url.host or url.database in (None, "", ":memory:"):
        raise StoreError(
            "The SQLite URL names no file. Use sqlite:///hubbub.db, "
            "with a fourth slash for an absolute path."
        )
    path = Path(str(url.database)).expanduser().absolute()
    if not path.parent.is_dir():
        raise StoreError(f"Cannot open the database {path}: there is no folder {path.parent}.")
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # When two services create the file together, this pragma fails without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS, a plain fsync stops at the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")
    # Or folded payloads would stay in free pages.
    connection.execute("PRAGMA secure_delete = ON")


def _postgres_engine(url: URL) -> Engine:
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query}),
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise StoreError("PostgreSQL needs an extra: pip install 'hubbub[postgres]'") from None
    event.listen(engine, "connect", _configure_postgres)
    return engine


def _configure_postgres(connection: Any, _record: object) -> None:
    # An acknowledgement promises a durable commit, whatever the server's default.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )
    # A frozen worker must not hold its locks for ever.
    connection.execute("SET idle_in_transaction_session_timeout = '120s'")
    connection.commit()
