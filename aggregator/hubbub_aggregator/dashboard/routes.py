"""The dashboard's routes. They are plain functions, so their work stays off the event loop."""

from functools import cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from hubbub.plan import Plan
from hubbub_aggregator.advice import Advice, Scenario, advise
from hubbub_aggregator.dashboard import assets, overlay
from hubbub_aggregator.dashboard.overview import Overview, overview
from hubbub_aggregator.explorer import clipping, composition, survey
from hubbub_aggregator.truth import truth_stamp


def dashboard_router(plan: Plan, truth: Path | None = None) -> APIRouter:
    """`truth` is a simulator's file or folder, to draw over the estimates."""
    router = APIRouter(tags=["dashboard"])

    @router.get("/", include_in_schema=False)
    def page(request: Request) -> Response:
        return assets.page().respond(request)

    @router.get("/static/{name:path}", include_in_schema=False)
    def static(name: str, request: Request) -> Response:
        if name not in assets.static_assets():
            raise HTTPException(404)
        return assets.static_assets()[name].respond(request)

    summary = cache(lambda: overview(plan, has_truth=truth is not None))

    @router.get("/v1/overview", summary="Budgets, and privacy loss over days")
    def budgets() -> Overview:
        return summary()

    @router.get("/v1/advice", summary="Predicted error for a fleet")
    def advice(scenario: Annotated[Scenario, Query()]) -> Advice:
        return advise(scenario)

    @router.get("/v1/explorer/survey", include_in_schema=False)
    def run_survey(setup: Annotated[survey.Setup, Query()]) -> survey.Outcome:
        return survey.run(setup)

    @router.get("/v1/explorer/clipping", include_in_schema=False)
    def run_clipping(setup: Annotated[clipping.Setup, Query()]) -> clipping.Outcome:
        return clipping.run(setup)

    @router.get("/v1/explorer/composition", include_in_schema=False)
    def run_composition(setup: Annotated[composition.Setup, Query()]) -> composition.Outcome:
        return composition.run(setup)

    if truth is not None:

        @router.get("/v1/truth", include_in_schema=False)
        def truth_version() -> str:
            return str(truth_stamp(truth))

        @router.post("/v1/truth/{metric}", include_in_schema=False)
        def true_figures(metric: str, question: overlay.TruthQuestion) -> overlay.TruthAnswer:
            return overlay.answer(truth, plan.metric(metric), question)

    return router
