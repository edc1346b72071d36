"""`hubbub shuffler` or `hubbub collector` as a process that SIGKILL ends at a chosen moment."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from contextlib import contextmanager

from hubbub_cli.main import main
from hubbub_shuffler import permutation
from hubbub_store import Database

# Each life then starts without importing everything anew.
_PROCESSES = multiprocessing.get_context("forkserver")
_PRELOAD = [
    *(f"hubbub_cli.commands.{name}" for name in ("shuffler", "collector")),
    "httpcore",
    "psycopg",
    "pydantic.v1",
    "pytest",
    "uvloop",
]


class DoomedHop:
    """Lives once for each of `deaths`, and then for good.

    A death is a number of seconds, or the name of a transaction with "before" or "after" its
    commit.
    """

    def __init__(self, arguments, deaths):
        # Bound and never listening, so that the port stays ours between two lives.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        port = self._reserved.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._arguments = [*map(str, arguments), f"--port={port}"]
        self.deaths = list(deaths)
        _PROCESSES.set_forkserver_preload(_PRELOAD)
        self._start()

    def revive(self):
        if not self._process.is_alive():
            assert self._process.exitcode == -signal.SIGKILL
            self._process.close()
            self.deaths.pop(0)
            self._start()

    def close(self):
        self._process.kill()
        self._process.join()
        self._reserved.close()

    def _start(self):
        self._process = _PROCESSES.Process(target=_live, args=(self._arguments, self.deaths[:1]))
        self._process.start()


def _live(arguments, deaths):
    permutation.PART_REPORTS = 5
    for death in deaths:
        if isinstance(death, tuple):
            _die_at(*death)
        else:
            threading.Timer(death, _die).start()
    main(arguments)


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _die_at(transaction, moment):
    writing = Database.writing

    @contextmanager
    def fatal(database):
        with writing(database) as connection:
            yield connection
            if moment == "before":
                _die()
        _die()

    def choose(database):
        return (fatal if sys._getframe(1).f_code.co_name == transaction else writing)(database)

    Database.writing = choose
