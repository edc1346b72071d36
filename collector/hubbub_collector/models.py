"""GET /v1/models/{name}: where devices fetch the models that the aggregator has published."""

import asyncio
import time

from fastapi import APIRouter, Response

from hubbub.learning.model import MODELS_PATH, Model
from hubbub.plan import Plan
from hubbub_store import Database
from hubbub_store.models import Lineage, read_newest
from hubbub_store.serving import Refused, refusal_responses

# However many devices ask, each model is read from the database at most this often.
REREAD_SECONDS = 0.05


def router(plan: Plan, database: Database) -> APIRouter:
    routes = APIRouter(tags=["learning"])
    readings: dict[str, tuple[float, asyncio.Task[bytes]]] = {}

    def read(name: str) -> bytes:
        with database.reading() as connection:
            return read_newest(connection, Lineage.of(plan.metrics[name])).to_json()

    @routes.get(
        MODELS_PATH + "/{name}", response_model=Model, responses=refusal_responses(404, 503)
    )
    async def get_model(name: str) -> Response:
        """The newest version of a metric's model. It is public, and the same for everyone."""
        if name not in plan.metrics or not plan.metrics[name].rounds:
            raise Refused(404, "no_model", "The plan has no metric of that name with `rounds`.")
        now = time.monotonic()
        began, reading = readings.get(name, (now, None))
        if reading is None or (reading.done() and now - began >= REREAD_SECONDS):
            reading = asyncio.create_task(asyncio.to_thread(read, name))
            readings[name] = now, reading
        return Response(await asyncio.shield(reading), media_type="application/json")

    return routes
