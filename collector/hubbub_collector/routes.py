"""POST /v1/reports and GET /v1/plan."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from hubbub.plan import Plan
from hubbub.wire import MAX_ENVELOPE_BYTES, REPORTS_PATH, Acknowledgement, Envelope
from hubbub_collector.collector import Collector
from hubbub_store.serving import Refused, json_body_schema, parse, refusal_responses
from hubbub_store.serving.entrance import relay_token_required
from hubbub_store.uploads import Upload


class Tier(BaseModel):
    digest: str
    mechanism: str
    epsilon: float
    report_bytes: int


class MetricOutline(BaseModel):
    category: str
    kind: str
    by: tuple[str, ...]
    shuffled: bool
    digest: str
    tiers: list[Tier]


class PlanOutline(BaseModel):
    """For comparing with an app's plan. Devices never read it: they spend what their own says."""

    name: str
    late_days: int
    max_envelope_bytes: int
    segments: dict[str, tuple[str, ...]]
    metrics: dict[str, MetricOutline]


def router(collector: Collector) -> APIRouter:
    routes = APIRouter(tags=["reports"])
    outline = _outline(collector.plan)

    async def take(body: bytes, is_relay: bool) -> Acknowledgement:
        envelope = parse(Envelope, body)
        admission = collector.admission
        key = admission.sketch_key(envelope.metric, envelope.digest, envelope.day, envelope.segment)
        if collector.plan.metrics[key.metric].shuffled:
            detail = f"{key.metric} is shuffled: its reports go to the shuffler, sealed."
            raise Refused(403, "shuffled_metric", detail)
        reports = admission.count_reports(key, envelope.reports)
        if reports > 1 and not is_relay:
            raise relay_token_required()
        upload = Upload(bytes.fromhex(envelope.id), key, reports, envelope.reports)
        return await collector.accept(upload)

    @routes.post(
        REPORTS_PATH,
        response_model=Acknowledgement,
        responses=refusal_responses(400, 401, 403, 408, 413, 422, 429, 503),
        openapi_extra=json_body_schema(Envelope),
    )
    async def post_reports(request: Request) -> Response:
        """Store an envelope. A 200 follows a durable commit; a repeat is counted once."""
        acknowledgement = await collector.entrance.receive(request, take)
        return Response(acknowledgement.to_json(), media_type="application/json")

    @routes.get("/v1/plan")
    async def get_plan() -> PlanOutline:
        """What this collector takes."""
        return outline

    return routes


def _outline(plan: Plan) -> PlanOutline:
    metrics = {
        metric.name: MetricOutline(
            category=metric.category,
            kind=metric.kind.name,
            by=metric.by,
            shuffled=metric.shuffled,
            digest=metric.definition.digest,
            tiers=[
                Tier(
                    digest=definition.digest,
                    mechanism=definition.mechanism,
                    epsilon=definition.epsilon,
                    report_bytes=definition.randomizer.width,
                )
                for definition in metric.definitions.values()
            ],
        )
        for metric in plan.metrics.values()
    }
    return PlanOutline(
        name=plan.name,
        late_days=plan.late_days,
        max_envelope_bytes=MAX_ENVELOPE_BYTES,
        segments=dict(plan.segments),
        metrics=metrics,
    )
