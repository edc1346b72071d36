"""Transactions that mean the same on SQLite and PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, Engine, Executable, Table, exc, select
from sqlalchemy.dialects import postgresql, sqlite

from hubbub_store.engines import LOCK_WAIT_SECONDS, describe, engine_for
from hubbub_store.errors import StoreError, StoreUnavailable
from hubbub_store.migrations import SERVER_SCHEMA, Schema, migrate


class Database:
    """An open database. Safe to share between threads."""

    revision: str

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._is_sqlite = engine.dialect.name == "sqlite"
        self._statements: dict[object, Executable] = {}

    @classmethod
    def open(cls, url: str | Path, schema: Schema = SERVER_SCHEMA) -> Self:
        """Connect, and create or upgrade the schema. Any number of services may do so at once."""
        database = cls(engine_for(url))
        try:
            with database.writing() as connection:
                database.revision = migrate(connection, schema)
        except (StoreError, exc.DBAPIError) as error:
            database.close()
            raise StoreError(f"Cannot use the database {database}: {_cause(error)}.") from None
        return database

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, durable once the block has ended without an error."""
        with self._connection() as connection:
            if self._is_sqlite:
                # A deferred transaction that reads first fails, unwaited, if another has written.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, which blocks no writer."""
        with self._connection() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that has the `on_conflict_do_*` methods."""
        return sqlite.insert(table) if self._is_sqlite else postgresql.insert(table)

    def prepared(self, build: Callable[["Database"], Executable]) -> Executable:
        """`build(self)`, made once: building a statement costs more than running it."""
        if build not in self._statements:
            self._statements[build] = build(self)
        return self._statements[build]

    def ping(self) -> None:
        with self._connection() as connection:
            connection.execute(select(1))

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which keeps deleted rows, in the order they came."""
        if not self._is_sqlite:
            return
        with self._connection() as connection:
            # Writers queue behind a waiting checkpoint, so leave a busy log to the next call.
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __str__(self) -> str:
        return describe(self.engine)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            raise StoreUnavailable(_cause(error)) from None
        except exc.TimeoutError:
            raise StoreUnavailable("every connection to it is in use") from None


def _cause(error: Exception) -> str:
    """The driver's first line: later ones can quote rows."""
    return str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
