"""An installation that can be restarted, and a scripted collector on a real socket."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent
from typing import NamedTuple

from hubbub import Client
from hubbub.plan import parse_plan
from hubbub.testing import FakeCollector, ManualClock

FIRST_DAY = date(2027, 3, 10)
LETTERS = 'kind = "choice"\nvalues = ["a", "b", "c"]'
# So little noise that one report in 400,000 is changed: a test can read which event was kept.
CLEAR = "daily_epsilon = 14"


def device_plan(category="daily_epsilon = 4", metric=LETTERS, more=""):
    """A plan with the category "c" and the metric "m"."""
    return (
        f'name = "test"\n{more}\n[categories.c]\n{category}\n'
        f'[metrics.m]\ncategory = "c"\n{metric}\n'
    )


def letters_in(envelopes):
    """What reports of LETTERS say, with None for "nothing"."""
    return [(None, *"abc")[envelope.reports[0]] for envelope in envelopes]


class Installation:
    """A state folder, a clock and a collector, which outlive each run of the app."""

    def __init__(self, folder, plan=None):
        self.folder, self.plan = folder, plan or device_plan()
        self.clock, self.collector = ManualClock(FIRST_DAY), FakeCollector()

    def start(self, url="https://collector.invalid", **options):
        defaults = {
            "state_dir": self.folder,
            "consent": True,
            "background": False,
            "clock": self.clock,
            "transport": self.collector,
        }
        return Client(parse_plan(self.plan), url, **defaults | options)

    def send_day(self, *values, **options):
        """Run once: record the values, close the day and upload. Returns the new envelopes."""
        before = len(self.collector.envelopes)
        with self.start(**options) as client:
            for value in values:
                client.record("m", value)
            client.close_day()
            client.flush(60)
        return self.collector.envelopes[before:]

    def budget(self, category="c"):
        return self.start(consent=None).budget()[category]


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes
    port: int


def acknowledge(body):
    answer = {"id": json.loads(body)["id"], "status": "accepted"}
    return 200, {"Set-Cookie": "device=42"}, json.dumps(answer).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if not length or len(body) < length:
            return
        received = Received(self.path, dict(self.headers), body, self.client_address[1])
        self.server.requests.append(received)
        if (answer := self.server.answer(body)) is None:
            self.close_connection = True
            return
        status, headers, content = answer
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        # Clients are killed in mid-request on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            raise


@contextmanager
def socket_collector():
    """Its `answer(body)` gives status, headers and content, or None to hang up."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.answer = [], acknowledge
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


_PRELUDE = """
import os, sys, time
from hubbub import Client
from hubbub.plan import parse_plan
PLAN, URL, STATE = parse_plan(sys.argv[1]), sys.argv[2], sys.argv[3]
"""


def run_host(code, plan, url, folder):
    """Run a program that has Client, PLAN, URL and STATE. It must write nothing to stderr."""
    # Python 3.12 warns of any fork in a process with a thread.
    warnings = ["-W", "error", "-W", "ignore:This process:DeprecationWarning"]
    command = [sys.executable, *warnings, "-c", _PRELUDE + dedent(code), plan, url, str(folder)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=280, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
