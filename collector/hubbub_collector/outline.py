"""GET /v1/plan."""

from fastapi import APIRouter
from pydantic import BaseModel

from hubbub.plan import Plan
from hubbub.wire import MAX_ENVELOPE_BYTES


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


def router(plan: Plan) -> APIRouter:
    routes = APIRouter(tags=["reports"])
    outline = _outline(plan)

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
