"""Brings a database to this release's schema, or says why it cannot."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, inspect, select

from hubbub_store.errors import StoreError

_FOLDER = Path(__file__).parent
_ADVISORY_LOCK = int.from_bytes(b"hubbub")
# Alembic keeps the migration in progress in module globals.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Schema:
    """A line of Alembic revisions. A database belongs to exactly one."""

    name: str
    versions: Path

    @property
    def version_table(self) -> str:
        return f"hubbub_{self.name}_version"


SERVER_SCHEMA = Schema("server", _FOLDER / "versions")


def migrate(connection: Connection, schema: Schema) -> str:
    """Upgrade within the caller's write transaction, and return the revision reached."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    config = alembic_config(connection, schema)
    scripts = ScriptDirectory.from_config(config)
    found = MigrationContext.configure(
        connection, opts={"version_table": schema.version_table}
    ).get_current_revision()

    if found is None and (tables := inspect(connection).get_table_names()):
        raise StoreError(
            f"it is not a Hubbub {schema.name} database: it holds other tables, such as "
            f"{min(tables)!r}. Name an empty database"
        )
    if found is not None and found not in {script.revision for script in scripts.walk_revisions()}:
        raise StoreError(
            f"its schema, revision {found!r}, is unknown to this release. "
            "Upgrade Hubbub to the release that wrote it"
        )
    (head,) = scripts.get_heads()
    if found != head:
        with _ONE_AT_A_TIME:
            command.upgrade(config, head)
    return head


def alembic_config(connection: Connection, schema: Schema) -> Config:
    config = Config(attributes={"connection": connection, "version_table": schema.version_table})
    config.set_main_option("path_separator", "os")
    for option, path in (("script_location", _FOLDER), ("version_locations", schema.versions)):
        config.set_main_option(option, os.fspath(path).replace("%", "%%"))
    return config
