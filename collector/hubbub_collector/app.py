"""Puts the collector together."""

import time

from fastapi import FastAPI

from hubbub.plan import Plan
from hubbub_collector import batches, models, outline, reports
from hubbub_collector.collector import Collector, CollectorSettings
from hubbub_store import Database
from hubbub_store.serving import Clock, Job, service_app

# During a rolling restart, how long a collector may lag behind one with the new plan.
DEFINITIONS_SECONDS = 5


def create_app(
    plan: Plan,
    database: Database,
    settings: CollectorSettings | None = None,
    clock: Clock = time.time,
) -> FastAPI:
    collector = Collector(plan, database, settings or CollectorSettings(), clock)
    app = service_app(
        "collector",
        database,
        registry=collector.registry,
        jobs=[Job("definitions", DEFINITIONS_SECONDS, collector.known.refresh)],
        closers=[collector.commits.close],
    )
    app.include_router(reports.router(collector))
    app.include_router(outline.router(plan))
    app.include_router(batches.router(collector))
    app.include_router(models.router(plan, database))
    return app
