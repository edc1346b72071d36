"""A collector and an aggregator on threads of this process, with a database that goes with them."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

import hubbub_collector
from hubbub.errors import HubbubError
from hubbub.plan import Plan
from hubbub_aggregator import service
from hubbub_store import Database
from hubbub_store.serving import running

PATIENCE_SECONDS = 120.0


@dataclass(frozen=True)
class Services:
    folder: Path
    database: Database
    collector_url: str
    aggregator_url: str
    # A client that is given a transport ignores the environment's proxies.
    transport: httpx.HTTPTransport
    relay: httpx.Client

    def request(self, url: str, body: bytes | None = None) -> bytes:
        """GET, or POST if there is a body."""
        try:
            response = self.relay.request("GET" if body is None else "POST", url, content=body)
            return response.raise_for_status().content
        except httpx.HTTPError as error:
            raise HubbubError(f"{url} failed: {error}") from None


@contextmanager
def own_services(plan: Plan, aggregator_port: int) -> Iterator[Services]:
    token = secrets.token_urlsafe()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hubbub-train-")))
        database = stack.enter_context(Database.open(folder / "hubbub.db"))
        settings = hubbub_collector.CollectorSettings(relay_token=token)
        collector = running(hubbub_collector.create_app(plan, database, settings))
        aggregator = running(service.create_app(plan, database), port=aggregator_port)
        urls = stack.enter_context(collector), stack.enter_context(aggregator)
        transport = stack.enter_context(httpx.HTTPTransport())
        headers = {"Authorization": f"Bearer {token}"}
        relay = httpx.Client(transport=transport, headers=headers, timeout=PATIENCE_SECONDS)
        yield Services(folder, database, *urls, transport, relay)
