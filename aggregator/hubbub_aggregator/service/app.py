"""Puts the aggregator together."""

import time

from fastapi import FastAPI

from hubbub.plan import Plan
from hubbub_aggregator.dashboard import dashboard_router
from hubbub_aggregator.learning.routes import router as learning_router
from hubbub_aggregator.learning.stepping import Trainer
from hubbub_aggregator.service import estimates, listing
from hubbub_aggregator.service.access import ReadGuard
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.settings import AggregatorSettings
from hubbub_store import Database
from hubbub_store.serving import Clock, refusal_responses, service_app


def create_app(
    plan: Plan,
    database: Database,
    settings: AggregatorSettings | None = None,
    clock: Clock = time.time,
) -> FastAPI:
    settings = settings or AggregatorSettings()
    aggregator = Aggregator(plan, database, settings, clock)
    trainer = Trainer(plan, database)
    app = service_app(
        "aggregator",
        database,
        registry=aggregator.registry,
        jobs=[*aggregator.jobs(), *trainer.jobs()],
        closers=[aggregator.answers.close],
    )
    if not settings.public:
        app.add_middleware(ReadGuard, token=settings.read_token)
    app.include_router(estimates.router(aggregator))
    app.include_router(listing.router(aggregator))
    app.include_router(learning_router(plan, database, trainer))
    app.include_router(
        dashboard_router(plan, settings.truth), responses=refusal_responses(401, 403, 422)
    )
    return app
