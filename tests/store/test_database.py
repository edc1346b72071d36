import importlib
import pkgutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

import hubbub_store
from hubbub_store import SERVER_SCHEMA, Database, StoreError, StoreUnavailable, schema
from tests.support.postgres import shared_cluster


def test_migrations_build_exactly_the_declared_tables(database):
    for module in pkgutil.iter_modules(hubbub_store.__path__):
        importlib.import_module(f"hubbub_store.{module.name}")
    with database.reading() as connection:
        options = {"version_table": SERVER_SCHEMA.version_table}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []


def test_services_that_start_together_migrate_once(database_url):
    def start(_):
        with Database.open(database_url) as database:
            return database.revision

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(start, range(4)))) == 1


def test_an_unknown_schema_stops_start_up(database, database_url):
    with database.writing() as connection:
        connection.execute(text(f"UPDATE {SERVER_SCHEMA.version_table} SET version_num = '9999'"))
    with pytest.raises(StoreError, match="revision '9999', is unknown to this release"):
        Database.open(database_url)


def test_another_programs_database_is_left_alone(database, database_url):
    with database.writing() as connection:
        schema.metadata.drop_all(connection)
        connection.execute(text(f"ALTER TABLE {SERVER_SCHEMA.version_table} RENAME TO invoices"))
    with pytest.raises(StoreError, match=r"not a Hubbub server database.*invoices"):
        Database.open(database_url)
    assert inspect(database.engine).get_table_names() == ["invoices"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", "not on 'mysql'"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "URL cannot be read"),
        ("postgresql:/me:hunter2@127.0.0.1/db", "URL cannot be read"),
        ("sqlite://hubbub.db", "names no file"),
        ("sqlite:///:memory:", "names no file"),
        ("", "names no file"),
        ("sqlite:///no/such/folder/hubbub.db", "there is no folder"),
    ],
)
def test_a_bad_url_gets_one_message_without_the_password(url, message):
    with pytest.raises(StoreError, match=message) as caught:
        Database.open(url)
    assert "hunter2" not in str(caught.value)


def test_a_server_that_is_down_gets_one_line_without_the_password():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        port = not_listening.getsockname()[1]
        with pytest.raises(StoreError, match="Connection refused") as caught:
            Database.open(f"postgres://me:hunter2@127.0.0.1:{port}/db?password=hunter2")
    assert "hunter2" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text("name = 'keyboard'\n" * 100)
    with pytest.raises(StoreError, match=r"plan\.toml: file is not a database"):
        Database.open(path)
    assert path.read_text() == "name = 'keyboard'\n" * 100


def test_commits_are_durable_whatever_the_servers_default(database, database_url):
    if database.engine.dialect.name == "sqlite":
        setting, durable = "PRAGMA synchronous", 2
    else:
        setting, durable = "SHOW synchronous_commit", "on"
        with database.writing() as connection:
            name = database.engine.url.database
            connection.execute(text(f"ALTER DATABASE {name} SET synchronous_commit = off"))
    with Database.open(database_url) as reopened, reopened.writing() as connection:
        assert connection.scalar(text(setting)) == durable


def test_a_locked_sqlite_file_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr("hubbub_store.engines.LOCK_WAIT_SECONDS", 0.05)
    path = tmp_path / "hubbub.db"
    with Database.open(path) as database, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreUnavailable, match="locked"), database.writing():
            pass


def test_a_postgres_crash_is_an_outage_that_ends_by_itself():
    cluster = shared_cluster()
    with Database.open(cluster.new_database()) as database:
        cluster.crash()
        try:
            with pytest.raises(StoreUnavailable):
                database.ping()
        finally:
            cluster.start()
        database.ping()
