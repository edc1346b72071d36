"""The routes under /v1/metrics/{name}."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from hubbub_aggregator.frequencies import FrequencyEstimates, Series
from hubbub_aggregator.joint import JointEstimates
from hubbub_aggregator.numbers import NumberEstimates, NumberSeries
from hubbub_aggregator.results import Estimates
from hubbub_aggregator.service import candidates
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.answers import Answer
from hubbub_aggregator.service.inquiry import CONTEXT_DAYS, Inquiry, leaders
from hubbub_aggregator.service.parameters import (
    MAX_VALUES,
    EstimateParameters,
    Parameters,
    ScoreParameters,
    SeriesParameters,
)
from hubbub_aggregator.service.results import DailyEstimates, DatedTrends
from hubbub_aggregator.vectors import VectorEstimates
from hubbub_store.serving import (
    BodyBudget,
    Refused,
    json_body_schema,
    parse,
    read_body,
    refusal_responses,
    shortcut,
)

# Lists up to this long are cut from one cached estimate, so changing `top` costs nothing.
SHARED_TOP = 1000
MAX_CANDIDATES = 1_000_000
MAX_CANDIDATES_BYTES = 32 << 20
# About 50,000 candidates. Longer lists queue with the searches.
QUICK_CANDIDATES_BYTES = 1 << 19


class Candidates(BaseModel):
    model_config = ConfigDict(extra="forbid")

    candidates: list[str] = Field(min_length=1, max_length=MAX_CANDIDATES)


@dataclass(frozen=True)
class _Asking:
    """One request, from its parameters to a cached or newly computed body."""

    inquiry: Inquiry
    parameters: Parameters
    revision: Hashable
    stale_will_do: bool

    @classmethod
    async def begin(
        cls, aggregator: Aggregator, request: Request, name: str, parameters: Parameters
    ) -> Self:
        metric = aggregator.metric(name)
        stale_will_do = "max-stale" in request.headers.get("cache-control", "")
        catalogue = await (
            aggregator.catalogue() if stale_will_do else aggregator.caught_up(metric)
        )
        holdings = catalogue.holdings[name]
        query = request.query_params.multi_items()
        selection = parameters.selection(query, aggregator.plan, metric, holdings)
        revision = holdings.fingerprint(selection.widened(CONTEXT_DAYS)), candidates.stamp(metric)
        return cls(Inquiry(aggregator, metric, selection), parameters, revision, stale_will_do)

    async def answer(
        self, question: Hashable, compute: Callable[[], Estimates], *, slow: bool = False
    ) -> Answer:
        inquiry = self.inquiry
        key = inquiry.metric.name, inquiry.selection, question
        return await inquiry.aggregator.answers.get(
            key, self.revision, compute, slow=slow, stale_will_do=self.stale_will_do
        )

    async def estimates(self, top: int, above: tuple[float, ...] = ()) -> Answer:
        top = max(top, SHARED_TOP) if top else 0
        return await self.answer(
            ("estimates", top, above),
            lambda: self.inquiry.estimates(top, above),
            slow=self.inquiry.family == "discovery",
        )

    async def respond(
        self, answer: Answer, view: Callable[[Estimates, int], Estimates] | None = None
    ) -> Response:
        top, is_csv = self.parameters.top, self.parameters.format == "csv"

        def render(result: Estimates) -> bytes:
            shown = view(result, top) if view else result
            return (shown.to_csv() if is_csv else shown.model_dump_json()).encode()

        body = await answer.rendered((view, top, is_csv), render)
        if not is_csv:
            return Response(body, media_type="application/json")
        download = f'attachment; filename="{self.inquiry.metric.name}.csv"'
        return Response(body, headers={"Content-Disposition": download}, media_type="text/csv")


def router(aggregator: Aggregator) -> APIRouter:
    lists = BodyBudget(4 * MAX_CANDIDATES_BYTES)
    routes = APIRouter(
        prefix="/v1/metrics/{name}",
        tags=["estimates"],
        responses={
            200: {"content": {"text/csv": {}}},
            **refusal_responses(401, 403, 404, 422, 503),
        },
    )

    @routes.get(
        "/estimates",
        response_model=FrequencyEstimates | NumberEstimates | JointEstimates | VectorEstimates,
    )
    @shortcut
    async def estimates(
        request: Request, name: str, parameters: Annotated[EstimateParameters, Query()]
    ) -> Response:
        """What the devices held, with intervals. The body depends on the metric's kind."""
        asking = await _Asking.begin(aggregator, request, name, parameters)
        if parameters.above and asking.inquiry.family != "numbers":
            raise Refused(422, "wrong_kind", f"`above` is for numbers, and {name} is not one.")
        answer = await asking.estimates(parameters.top, tuple(parameters.above))
        return await asking.respond(answer, _largest)

    @routes.get("/heavy-hitters", response_model=FrequencyEstimates)
    @shortcut
    async def heavy_hitters(
        request: Request, name: str, parameters: Annotated[Parameters, Query()]
    ) -> Response:
        """The values that stand out from the noise."""
        asking = await _Asking.begin(aggregator, request, name, parameters)
        asking.inquiry.require_counts()
        return await asking.respond(await asking.estimates(parameters.top), _significant)

    @routes.get("/series", response_model=Series | NumberSeries | DailyEstimates)
    @shortcut
    async def series(
        request: Request, name: str, parameters: Annotated[SeriesParameters, Query()]
    ) -> Response:
        """For each day: counts, a number's mean, or the estimates of a table or a vector."""
        asking = await _Asking.begin(aggregator, request, name, parameters)
        inquiry, values = asking.inquiry, tuple(parameters.value)
        if values:
            inquiry.require_counts()
        elif inquiry.is_counted:
            ranking = (await asking.estimates(SHARED_TOP)).result
            # Not those that only an older plan took.
            taken = filter(inquiry.metric.kind.canonical, leaders(ranking))
            values = tuple(taken)[: parameters.top or MAX_VALUES]
        answer = await asking.answer(("series", values), lambda: inquiry.series(values))
        return await asking.respond(answer)

    @routes.get("/trends", response_model=DatedTrends)
    @shortcut
    async def trends(
        request: Request, name: str, parameters: Annotated[Parameters, Query()]
    ) -> Response:
        """The values whose share rose or fell between the two halves of the range."""
        asking = await _Asking.begin(aggregator, request, name, parameters)
        inquiry, top = asking.inquiry, parameters.top
        inquiry.require_counts()
        answer = await asking.answer(
            ("trends", top), lambda: inquiry.trends(top), slow=inquiry.family == "discovery"
        )
        return await asking.respond(answer)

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
        asking = await _Asking.begin(aggregator, request, name, parameters)
        inquiry, top = asking.inquiry, parameters.top
        inquiry.require_counts()
        with lists.reserved(request, MAX_CANDIDATES_BYTES):
            body = await read_body(request, MAX_CANDIDATES_BYTES, "Score the list in parts.")
            answer = await asking.answer(
                ("score", hashlib.sha256(body).digest(), top),
                lambda: inquiry.score(parse(Candidates, body).candidates, top),
                slow=len(body) > QUICK_CANDIDATES_BYTES,
            )
        return await asking.respond(answer)

    return routes


def _largest(result: Estimates, top: int) -> Estimates:
    rows: list[Any] | None = getattr(result, "estimates", None)
    return result.model_copy(update={"estimates": rows[:top]}) if rows and top else result


def _significant(result: Estimates, top: int) -> Estimates:
    rows = [row for row in getattr(result, "estimates", ()) if row.significant]
    return _largest(result.model_copy(update={"estimates": rows}), top)
