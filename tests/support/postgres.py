"""A throwaway PostgreSQL cluster, and the `database_url` fixture that covers both databases."""

import atexit
import functools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest


def find_binaries():
    """The folder of initdb, or None. Debian keeps it off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).parent
    return max(
        (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None
    )


class Cluster:
    """Listens on a free loopback port, with a password that only this object knows."""

    def __init__(self, binaries, *, durable=False):
        self._binaries = binaries
        self._durable = durable
        self._password = secrets.token_hex(16)
        # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="hubbub-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(self._password)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        options = "-U hubbub -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        self._run("initdb", *options.split())
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "start", "--wait", "--log", "log", "-o", options)

    @property
    def pid(self):
        return int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self):
        name = f"hubbub_{secrets.token_hex(6)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://hubbub:{self._password}@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._binaries / program, "-D", self._folder / "data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{program} failed: {done.stderr}"


@functools.cache
def shared_cluster():
    """One cluster for each test process. Without PostgreSQL: a skip, but a failure in CI."""
    binaries = find_binaries()
    if binaries is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PostgreSQL's server binaries (initdb, pg_ctl) are not installed")
    cluster = Cluster(binaries)
    atexit.register(cluster.remove)
    return cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/hubbub.db"
    return shared_cluster().new_database()
