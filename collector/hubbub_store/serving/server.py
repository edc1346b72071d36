"""Runs an app on uvicorn, with no access log."""

import errno
import gc
import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import uvicorn
from fastapi import FastAPI

from hubbub.errors import HubbubError

LOOPBACK_PROXIES = ("127.0.0.1", "::1")
# Below the ten seconds after which Docker kills a container.
DRAIN_SECONDS = 8
# Longer than proxies keep an idle connection, so that they never reuse one that we just closed.
KEEP_ALIVE_SECONDS = 75
# Past this many open connections, uvicorn answers 503 by itself. It bounds the bodies being read.
MAX_CONNECTIONS = 10_000
# More than a commit group's requests hold, so that most are gone before a collection visits them.
YOUNG_OBJECTS = 50_000


def serve(
    app: FastAPI, host: str, port: int, trusted_proxies: Sequence[str] = LOOPBACK_PROXIES
) -> None:
    """Serve until SIGINT or SIGTERM, then answer the requests in hand and return."""
    server = _server(app, trusted_proxies)
    with _listen(host, port) as listener:
        logging.basicConfig(format="%(levelname)s: %(message)s")
        _allow_open_files(2 * MAX_CONNECTIONS)
        # What start-up made lives for ever, and walking through it stalls requests.
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        # Once drained, uvicorn raises the signal again for the handler that it found in place.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        print(f"{app.title} listening on {_url(listener)}", file=sys.stderr, flush=True)
        server.run([listener])


@contextmanager
def running(
    app: FastAPI,
    host: str = "127.0.0.1",
    port: int = 0,
    trusted_proxies: Sequence[str] = LOOPBACK_PROXIES,
) -> Iterator[str]:
    """Serve on a thread for the length of the block, which is given the service's URL."""
    server = _server(app, trusted_proxies)
    with _listen(host, port) as listener:
        url = _url(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise HubbubError(f"{app.title} did not start.")
                time.sleep(0.005)
            yield url
        finally:
            server.should_exit = True
            thread.join()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _server(app: FastAPI, trusted_proxies: Sequence[str]) -> uvicorn.Server:
    for network in trusted_proxies:
        try:
            ipaddress.ip_network(network)
        except ValueError as error:
            # uvicorn would take it for a name, and silently trust nobody.
            raise HubbubError(
                f"A trusted proxy is an address or a network such as 10.0.0.0/8: {error}."
            ) from None
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        ws="none",
        lifespan="on",
        forwarded_allow_ips=list(trusted_proxies),
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    return uvicorn.Server(config)


def _allow_open_files(wanted: int) -> None:
    """The usual limit is 1,024, and sockets that use it up leave none for the database."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            with suppress(ValueError):
                most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "the port is already in use. Stop what is using it, or choose another --port"
        elif error.errno and error.errno > 0:
            cause = os.strerror(error.errno).lower()
        else:
            cause = "no such host"
        raise HubbubError(f"Cannot listen on {host}:{port}: {cause}.") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
