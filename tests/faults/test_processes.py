"""The commands as real processes, stopped and killed while devices upload."""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest

from hubbub_store.serving import utc_today
from tests.support.command import hubbub
from tests.support.servers import envelope_of, wait_until
from tests.support.service_plan import write_plan


@contextmanager
def started(command, folder):
    """The process and its URL. The plan and the database are the folder's, by default."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("HUBBUB_")}
    arguments = [sys.executable, "-m", "hubbub_cli", command, "--port", "0"]
    with subprocess.Popen(
        arguments, cwd=folder, env=clean, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            line = process.stdout.readline().decode()
            assert "listening on" in line, line + process.stdout.read().decode()
            yield process, line.split()[-1]
        finally:
            process.kill()


def test_reports_survive_a_kill_and_a_stop_answers_the_request_in_hand(tmp_path):
    fruit = write_plan(tmp_path).metrics["fruit"]
    sent, acknowledged, killed = [], set(), threading.Event()

    def new_envelope():
        sent.append(envelope := envelope_of(fruit, b"\1", utc_today(time.time)))
        return envelope

    with httpx.Client(timeout=60, trust_env=False) as http:

        def post(url, envelope):
            return http.post(f"{url}/v1/reports", content=envelope.to_json()).json()["status"]

        def keep_posting(url):
            with suppress(httpx.TransportError):
                while not killed.is_set():
                    envelope = new_envelope()
                    assert post(url, envelope) == "accepted"
                    acknowledged.add(envelope.id)

        with started("collector", tmp_path) as (process, url), ThreadPoolExecutor(8) as pool:
            devices = pool.map(keep_posting, itertools.repeat(url, 8))
            try:
                wait_until(lambda: len(acknowledged) >= 60)
            finally:
                process.kill()
                killed.set()
            list(devices)

        with started("collector", tmp_path) as (process, url):
            repeated = {envelope.id for envelope in sent if post(url, envelope) == "repeated"}
            assert acknowledged <= repeated

            body, address = new_envelope().to_json(), ("127.0.0.1", httpx.URL(url).port)
            with socket.create_connection(address, timeout=60) as slow:
                headers = f"Host: x\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
                slow.sendall(f"POST /v1/reports HTTP/1.1\r\n{headers}\r\n\r\n".encode())
                assert slow.recv(4096).startswith(b"HTTP/1.1 100")
                process.send_signal(signal.SIGTERM)
                wait_until(lambda: refuses_connections(address))
                slow.sendall(body)
                assert slow.recv(4096).startswith(b"HTTP/1.1 200")
            # Nothing is logged about any request.
            assert (process.wait(60), process.stdout.read()) == (0, b"")

        with started("aggregator", tmp_path) as (process, url):
            wait_until(lambda: http.get(f"{url}/v1/metrics").json()["pending"] == 0)
            assert http.get(f"{url}/v1/metrics/fruit/estimates").json()["reports"] == len(sent)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stdout.read()) == (0, b"")


def refuses_connections(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("collector --port {taken}", "already in use"),
        ("aggregator --port {taken}", "already in use"),
        ("collector --port 0 --trusted-proxies haproxy", "10.0.0.0/8"),
        ("collector --db mysql://db/hubbub", "SQLite and PostgreSQL"),
        ("collector --plan nowhere.toml", "nowhere.toml"),
        ("aggregator --host 0.0.0.0 --port {taken}", "HUBBUB_READ_TOKEN"),
        ("aggregator --port {taken} --public --read-token t", "not both"),
        ("migrate --db plan.toml", "not a database"),
    ],
)
def test_a_bad_start_gets_one_line(tmp_path, monkeypatch, arguments, message):
    write_plan(tmp_path)
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = arguments.format(taken=taken.getsockname()[1]).split()
        output = hubbub(*words, status=1).output
    assert re.fullmatch(rf"Error: .*{re.escape(message)}.*\n", output)
