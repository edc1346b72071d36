"""GET /v1/metrics/{name}/model and /learning-curve."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from hubbub.learning.model import Model
from hubbub.plan import Plan
from hubbub_aggregator.learning.curve import LearningCurve, history
from hubbub_aggregator.learning.stepping import Trainer
from hubbub_store import Database, models
from hubbub_store.models import Lineage
from hubbub_store.serving import Refused, refusal_responses


def router(plan: Plan, database: Database, trainer: Trainer) -> APIRouter:
    routes = APIRouter(tags=["learning"], responses=refusal_responses(401, 403, 404, 422, 503))

    def lineage_of(name: str) -> Lineage:
        if name not in plan.metrics or not plan.metrics[name].rounds:
            raise Refused(404, "no_model", "The plan has no metric of that name with `rounds`.")
        return Lineage.of(plan.metrics[name])

    @routes.get("/v1/metrics/{name}/model", response_model=Model)
    def get_model(
        name: str, version: Annotated[int | None, Query(ge=0, lt=1 << 53)] = None
    ) -> Response:
        """A version of the metric's model: by default, the newest."""
        lineage = lineage_of(name)
        with database.reading() as connection:
            model = (
                models.read_newest(connection, lineage)
                if version is None
                else models.read_version(connection, lineage, version)
            )
        if model is None:
            raise Refused(404, "unknown_version", "That version has not been published.")
        return Response(model.to_json(), media_type="application/json")

    @routes.get("/v1/metrics/{name}/learning-curve")
    def get_learning_curve(name: str) -> LearningCurve:
        """Every step that the model has taken, and what the next one is waiting for."""
        lineage, metric = lineage_of(name), plan.metrics[name]
        assert metric.rounds
        with database.reading() as connection:
            waiting = trainer.waiting(connection, metric)
            measure, rounds = history(models.read_steps(connection, lineage))
        return LearningCurve(
            metric=name,
            version=waiting.model.version,
            updates_needed=metric.rounds.updates,
            updates_waiting=waiting.fresh,
            stale_waiting=waiting.reports - waiting.fresh,
            measure=measure,
            rounds=rounds,
        )

    return routes
