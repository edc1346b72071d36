"""The routes under /v1/metrics/{name}."""

import hashlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from hubbub.plan import Metric
from hubbub_aggregator.frequencies import FrequencyEstimates, Series
from hubbub_aggregator.results import Estimates
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.inquiry import CONTEXT_DAYS, DatedTrends, Inquiry
from hubbub_aggregator.service.parameters import (
    EstimateParameters,
    Parameters,
    ScoreParameters,
    SeriesParameters,
)
from hubbub_store.serving import json_body_schema, parse, read_body, refusal_responses

# Lists up to this long are cut from one cached estimate, so changing `top` costs nothing.
SHARED_TOP = 1000
MAX_CANDIDATES = 1_000_000
MAX_CANDIDATES_BYTES = 32 << 20
# About 50,000 candidates. Longer lists queue with the searches.
QUICK_CANDIDATES_BYTES = 1 << 19


class Candidates(BaseModel):
    model_config = ConfigDict(extra="forbid")

    candidates: list[str] = Field(min_length=1, max_length=MAX_CANDIDATES)


class _Asking:
    """One request, from its parameters to a cached or newly computed body."""

    def __init__(
        self, aggregator: Aggregator, request: Request, name: str, parameters: Parameters
    ) -> None:
        self._aggregator = aggregator
        self._request = request
        self._metric = aggregator.metric(name)
        self._parameters = parameters

    async def respond(
        self,
        question: Hashable,
        compute: Callable[[Inquiry], Estimates],
        *,
        view: Callable[[Estimates, int], Estimates] | None = None,
        counts_only: bool = False,
        slow: bool = False,
    ) -> Response:
        aggregator, metric, parameters = self._aggregator, self._metric, self._parameters
        stale_will_do = "max-stale" in self._request.headers.get("cache-control", "")
        catalogue = await (
            aggregator.catalogue() if stale_will_do else aggregator.caught_up(metric)
        )
        holdings = catalogue.holdings[metric.name]
        query = self._request.query_params.multi_items()
        selection = parameters.selection(query, aggregator.plan, metric, holdings)
        inquiry = Inquiry(aggregator, metric, selection)
        if counts_only:
            inquiry.require_counts()

        answer = await aggregator.answers.get(
            (metric.name, selection, question),
            (holdings.fingerprint(selection.widened(CONTEXT_DAYS)), _candidates_stamp(metric)),
            lambda: compute(inquiry),
            slow=slow or inquiry.family == "discovery",
            stale_will_do=stale_will_do,
        )

        def render(result: Estimates) -> bytes:
            shown = view(result, parameters.top) if view else result
            return (
                shown.to_csv() if parameters.format == "csv" else shown.model_dump_json()
            ).encode()

        body = await answer.rendered((view, parameters.top, parameters.format), render)
        if parameters.format == "json":
            return Response(body, media_type="application/json")
        download = {"Content-Disposition": f'attachment; filename="{metric.name}.csv"'}
        return Response(body, headers=download, media_type="text/csv")


def router(aggregator: Aggregator) -> APIRouter:
    routes = APIRouter(
        prefix="/v1/metrics/{name}",
        tags=["estimates"],
        responses={
            200: {"content": {"text/csv": {}}},
            **refusal_responses(401, 403, 404, 422, 503),
        },
    )

    @routes.get("/estimates", response_model=Estimates)
    async def estimates(
        request: Request, name: str, parameters: Annotated[EstimateParameters, Query()]
    ) -> Response:
        """What the devices held, with intervals. The body depends on the metric's kind."""
        top, above = _shared(parameters.top), tuple(parameters.above)
        return await _Asking(aggregator, request, name, parameters).respond(
            ("estimates", top, above), lambda inquiry: inquiry.estimates(top, above), view=_largest
        )

    @routes.get("/heavy-hitters", response_model=FrequencyEstimates)
    async def heavy_hitters(
        request: Request, name: str, parameters: Annotated[Parameters, Query()]
    ) -> Response:
        """The values that stand out from the noise."""
        top = _shared(parameters.top)
        return await _Asking(aggregator, request, name, parameters).respond(
            ("estimates", top, ()),
            lambda inquiry: inquiry.estimates(top),
            view=_significant,
            counts_only=True,
        )

    @routes.get("/series", response_model=Series)
    async def series(
        request: Request, name: str, parameters: Annotated[SeriesParameters, Query()]
    ) -> Response:
        """Counts by day, or a number's mean by day."""
        values, top = tuple(parameters.value), parameters.top
        return await _Asking(aggregator, request, name, parameters).respond(
            ("series", values, top),
            lambda inquiry: inquiry.series(values, top),
            counts_only=bool(values),
        )

    @routes.get("/trends", response_model=DatedTrends)
    async def trends(
        request: Request, name: str, parameters: Annotated[Parameters, Query()]
    ) -> Response:
        """The values whose share rose or fell between the two halves of the range."""
        top = parameters.top
        return await _Asking(aggregator, request, name, parameters).respond(
            ("trends", top), lambda inquiry: inquiry.trends(top), counts_only=True
        )

    @routes.post(
        "/score",
        response_model=FrequencyEstimates,
        responses=refusal_responses(400, 408, 413),
        openapi_extra=json_body_schema(Candidates),
    )
    async def score(
        request: Request, name: str, parameters: Annotated[ScoreParameters, Query()]
    ) -> Response:
        """Count new candidates in reports that were already collected."""
        asking = _Asking(aggregator, request, name, parameters)
        body = await read_body(request, MAX_CANDIDATES_BYTES, "Score the list in parts.")
        return await asking.respond(
            ("score", hashlib.sha256(body).digest(), parameters.top),
            lambda inquiry: inquiry.score(parse(Candidates, body).candidates, parameters.top),
            counts_only=True,
            slow=len(body) > QUICK_CANDIDATES_BYTES,
        )

    return routes


def _shared(top: int) -> int:
    return max(top, SHARED_TOP) if top else 0


def _largest(result: Estimates, top: int) -> Estimates:
    rows: list[Any] | None = getattr(result, "estimates", None)
    return result.model_copy(update={"estimates": rows[:top]}) if rows and top else result


def _significant(result: Estimates, top: int) -> Estimates:
    rows = [row for row in getattr(result, "estimates", ()) if row.significant]
    return _largest(result.model_copy(update={"estimates": rows}), top)


def _candidates_stamp(metric: Metric) -> tuple[int, int] | None:
    """Changes when the file is edited. Its reader is the one to say that it is missing."""
    if metric.candidates_file:
        with suppress(OSError):
            status = metric.candidates_file.stat()
            return status.st_mtime_ns, status.st_size
    return None
