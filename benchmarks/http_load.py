"""Services as processes on loopback, and a light HTTP client that loads them for a set time."""

import asyncio
import os
import re
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httptools
import psutil
import uvloop

from benchmarks.harness import ONE_THREAD, ROOT

# When a sender in a flood gives up.
CONNECT_SECONDS = 0.9
ANSWER_SECONDS = 10
# A flood holds back rather than use up its own process's files.
MAX_OPEN_REQUESTS = 8000


@dataclass(frozen=True)
class Service:
    port: int
    process: psutil.Process

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def megabytes(self):
        return self.process.memory_info().rss / 1e6


@contextmanager
def service(module, *arguments, **variables):
    """Run `python -m module`, which must print the address that it listens on."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HUBBUB_")}
    with subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=ROOT,
        env=inherited | ONE_THREAD | variables,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            line = process.stderr.readline()
            if not (listening := re.search(r"listening on .*:(\d+)", line)):
                sys.exit(line + process.stderr.read())
            yield Service(int(listening[1]), psutil.Process(process.pid))
        finally:
            process.kill()


def request(method, path, body=b"", **headers):
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body


class _Connection(asyncio.Protocol):
    """Sends one request at a time. The answer is its status, or None for a lost connection."""

    def __init__(self):
        self._parser = httptools.HttpResponseParser(self)
        self._answer = None

    def connection_made(self, transport):
        self.transport = transport

    def send(self, data):
        self._answer = asyncio.get_running_loop().create_future()
        self.transport.write(data)
        return self._answer

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_message_complete(self):
        self._settle(self._parser.get_status_code())

    def connection_lost(self, _error):
        self._settle(None)

    def _settle(self, status):
        if self._answer and not self._answer.done():
            self._answer.set_result(status)


async def _connect(target):
    loop = asyncio.get_running_loop()
    return (await loop.create_connection(_Connection, "127.0.0.1", target.port))[1]


async def _send_last(connection, data):
    try:
        return await connection.send(data)
    finally:
        connection.transport.abort()


@dataclass(frozen=True)
class Load:
    statuses: Counter
    seconds: float
    server_cpu_seconds: float

    @property
    def rate(self):
        return self.statuses[200] / self.seconds

    @property
    def cpu_rate(self):
        return self.statuses[200] / self.server_cpu_seconds


def _measured(target, work):
    statuses = Counter()
    began, cpu = time.monotonic(), target.cpu_seconds()
    uvloop.run(work(statuses))
    return Load(statuses, time.monotonic() - began, target.cpu_seconds() - cpu)


def saturate(target, next_request, senders, seconds, *, keep_alive=True):
    """Each sender sends its next request as soon as the last is answered."""
    end = time.monotonic() + seconds

    async def sender(statuses):
        connection = await _connect(target) if keep_alive else None
        while time.monotonic() < end:
            if connection:
                status = await connection.send(next_request())
            else:
                status = await _send_last(await _connect(target), next_request())
            statuses[status] += 1
        if connection:
            connection.transport.abort()

    async def work(statuses):
        await asyncio.gather(*(sender(statuses) for _ in range(senders)))

    return _measured(target, work)


def flood(target, next_request, rate, seconds):
    """Start `rate` requests a second, each on a new connection, however few are answered."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_OPEN_REQUESTS + 1024, most_files))

    async def attempt(statuses):
        status = None
        with suppress(OSError):
            connection = await asyncio.wait_for(_connect(target), CONNECT_SECONDS)
            status = await asyncio.wait_for(_send_last(connection, next_request()), ANSWER_SECONDS)
        statuses[status] += 1

    async def work(statuses):
        began, started = time.monotonic(), 0
        async with asyncio.TaskGroup() as attempts:
            while (elapsed := time.monotonic() - began) < seconds:
                while started < min(elapsed * rate, statuses.total() + MAX_OPEN_REQUESTS):
                    attempts.create_task(attempt(statuses))
                    started += 1
                await asyncio.sleep(0.005)

    return _measured(target, work)
