"""Uploads to a running collector or shuffler, and reads what the aggregator publishes."""

import datetime
import math
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx

from hubbub.client.arguments import server_urls
from hubbub.client.outbox import Request
from hubbub.client.upload import Uploader
from hubbub.errors import HubbubError
from hubbub.plan import Metric, Plan
from hubbub.sealing import upload_for
from hubbub.wire import REPORTS_PATH
from hubbub_aggregator.executors import Workers
from hubbub_sim.crowd import Batch
from hubbub_sim.pipelines.base import Days, Pipeline, worked

UPLOAD_TIMEOUT_SECONDS = 30.0
# A first search for unlisted strings may take this long on a busy machine.
READ_TIMEOUT_SECONDS = 300.0
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Services:
    collector: str | None = None
    relay_token: str | None = None
    shuffler: str | None = None
    shuffler_token: str | None = None
    aggregator: str | None = None
    read_token: str | None = None


class _Relay(httpx.HTTPTransport):
    """The whole fleet has one address, so it shows the token that lifts the rate limit."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        direct = request.url.path.endswith(REPORTS_PATH)
        token = self._services.relay_token if direct else self._services.shuffler_token
        request.headers.update(_bearer(token))
        response = super().handle_request(request)
        if response.status_code in (401, 403, 404):
            response.close()
            variable = "HUBBUB_RELAY_TOKEN" if direct else "HUBBUB_SHUFFLER_TOKEN"
            raise HubbubError(
                f"{request.url} answered {response.status_code}; check the address, and that "
                f"{variable} holds that service's relay token, which a crowd needs"
            )
        return response


class RemotePipeline(Pipeline):
    def __init__(self, plan: Plan, services: Services) -> None:
        super().__init__()
        for metric in plan.metrics.values():
            option = "shuffler" if metric.shuffled else "collector"
            if not getattr(services, option):
                raise HubbubError(f'"{metric.name}" is sent to a {option}; give its --{option} URL')
        self.plan, self._services = plan, services
        try:
            self._urls = server_urls(
                plan, services.collector or services.shuffler or "", services.shuffler
            )
        except HubbubError as error:
            options = re.sub(
                "^shuffler_url", "--shuffler", re.sub("^url", "--collector", f"{error}")
            )
            raise HubbubError(options) from None
        self.collector_url, self.shuffler_url = self._urls[False], self._urls[True]
        self.transport = _Relay(services)
        self._uploader = Uploader(self.transport)
        # By metric, day, digest and segment: what a shuffler keeps in one pool.
        self._pools: Counter[tuple[str, datetime.date, str, str]] = Counter()

    def prepare(self, days: int) -> None:
        late_days = self.plan.late_days
        if self._services.collector:
            outline = _read("collector", f"{self.collector_url}/v1/plan")
            self._check_same_plan(outline)
            late_days = outline["late_days"]
        if self._services.shuffler:
            _read("shuffler", f"{self.shuffler_url}/healthz")
        if self._services.aggregator:
            self._ask("/v1/metrics")
        if days > late_days + 1:
            raise HubbubError(
                f"late_days is {late_days}, so the collector has closed older days; "
                f"use --days {late_days + 1} or less"
            )

    def send(self, batches: Iterable[Batch], workers: Workers) -> Iterator[Batch]:
        pack = partial(_pack, self.plan if self.plan.shuffle else None)
        for batch, request in worked(pack, batches, workers):
            self.pause(0)
            self.persist(partial(self._upload, request))
            if request.shuffled:
                pool = (batch.metric, batch.day, batch.definition.digest, str(batch.segment))
                self._pools[pool] += batch.size
            yield batch

    def estimates(
        self, metric: Metric, days: Days, unlisted: Sequence[str], top: int
    ) -> dict[str, Any] | None:
        if not self._services.aggregator:
            return None
        self._await_folding(metric.name)
        query = f"?from={days[0]}&to={days[1]}&top={top}"
        if unlisted:
            candidates = {"candidates": [*metric.candidates(), *unlisted]}
            return self._ask(f"/v1/metrics/{metric.name}/score{query}", candidates)
        return self._ask(f"/v1/metrics/{metric.name}/estimates{query}")

    def _await_folding(self, name: str) -> None:
        """Wait for as long as the count moves. Other senders may never let the backlog empty."""
        least = self.plan.shuffle.min_batch if self.plan.shuffle else 0
        mixed = sum(size for key, size in self._pools.items() if key[0] == name and size >= least)
        target, folded, deadline = None, None, math.inf
        while time.monotonic() < deadline:
            listed = {metric["name"]: metric for metric in self._ask("/v1/metrics")["metrics"]}
            if name not in listed:
                raise HubbubError(f'the aggregator has no metric "{name}"; give both one plan')
            reports, pending = listed[name]["reports"], listed[name]["pending"]
            if target is None:
                target = reports + pending
            if reports >= mixed and (reports >= target or not pending):
                return
            if reports != folded:
                folded, deadline = reports, time.monotonic() + self.patience
            self.pause(_POLL_SECONDS)

    def _check_same_plan(self, outline: dict[str, Any]) -> None:
        # Simulated reports could never be told from real ones again.
        if outline.get("name") != self.plan.name:
            raise HubbubError(
                f'the collector serves the plan "{outline.get("name")}", not "{self.plan.name}"'
            )
        for name, metric in self.plan.metrics.items():
            served = {tier["digest"] for tier in outline["metrics"].get(name, {}).get("tiers", ())}
            if not {definition.digest for definition in metric.definitions.values()} <= served:
                raise HubbubError(f'the collector defines "{name}" otherwise; give both one plan')

    def _upload(self, request: Request) -> str | None:
        url = self._urls[request.shuffled]
        verdict = self._uploader.send(url, request, UPLOAD_TIMEOUT_SECONDS, time.time())
        if verdict.outcome == "refused":
            raise HubbubError(f"{url}: {verdict.problem}")
        if verdict.retry_after:
            self.pause(min(verdict.retry_after, self.patience))
        return verdict.problem

    def _ask(self, path: str, body: object = None) -> dict[str, Any]:
        url = f"{self._services.aggregator}".rstrip("/") + path
        return _read("aggregator", url, self._services.read_token, body)


def _pack(plan: Plan | None, batch: Batch) -> Request:
    """The plan travels to a worker only if there may be something to seal."""
    envelope = batch.envelope()
    if plan is None:
        return Request(envelope.id, False, REPORTS_PATH, envelope.to_json())
    return Request(envelope.id, plan.metrics[batch.metric].shuffled, *upload_for(plan, envelope))


def _read(service: str, url: str, token: str | None = None, body: object = None) -> dict[str, Any]:
    try:
        response = httpx.request(
            "GET" if body is None else "POST",
            url,
            json=body,
            headers=_bearer(token),
            timeout=httpx.Timeout(READ_TIMEOUT_SECONDS, connect=10),
            # Like the uploads, which name their transport, this goes through no proxy.
            trust_env=False,
        )
        answer = response.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise HubbubError(f"cannot reach the {service} at {url}: {error}") from None
    except ValueError:
        answer = None
    if response.status_code == 404 or not isinstance(answer, dict):
        raise HubbubError(f"{url} answered {response.status_code}; is it a Hubbub {service}?")
    if not response.is_success:
        raise HubbubError(f"the {service} answered {response.status_code}: {answer.get('detail')}")
    return answer


def _bearer(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}
