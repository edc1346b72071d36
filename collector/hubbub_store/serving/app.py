"""The FastAPI application that every service starts from."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    ProcessCollector,
    generate_latest,
)

from hubbub_store.database import Database
from hubbub_store.serving.jobs import Job, running_jobs
from hubbub_store.serving.refusals import answer_errors_with_refusals, refusal_responses
from hubbub_store.serving.shortcut import take_shortcuts

# How long a deleted payload, or the order of receipts, can stay in SQLite's log.
SCRUB_SECONDS = 10


def service_app(
    name: str,
    database: Database,
    *,
    registry: CollectorRegistry,
    jobs: Sequence[Job] = (),
    closers: Sequence[Callable[[], object]] = (),
) -> FastAPI:
    """An app with health checks, metrics and refusals, which runs `jobs` while it is served.

    At shutdown, once the last request is answered, the jobs stop and then `closers` are called.
    """
    failures = Counter("hubbub_job_failures", "Failed runs of jobs.", ["job"], registry=registry)
    ProcessCollector(registry=registry)
    all_jobs = [*jobs, Job("scrub", SCRUB_SECONDS, database.scrub)]

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        stack = ExitStack()
        for close in closers:
            stack.callback(close)
        stack.enter_context(running_jobs(all_jobs, failures))
        try:
            yield
        finally:
            await asyncio.to_thread(stack.close)

    # FastAPI's own /docs would run a script from a CDN, with the reader's token.
    app = FastAPIOffline(
        title=f"Hubbub {name}",
        version=version("hubbub"),
        lifespan=lifespan,
        redoc_url=None,
        # FastAPI's own OpenTelemetry spans would record each request's sender and time.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    answer_errors_with_refusals(app, registry)
    take_shortcuts(app)

    @app.get("/healthz", tags=["service"])
    async def healthz() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", tags=["service"], responses=refusal_responses(503))
    def readyz() -> dict[str, str]:
        """The database answers."""
        database.ping()
        return {"status": "ok"}

    @app.get("/metrics", tags=["service"], response_class=Response)
    def metrics() -> Response:
        """Counters for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
