"""GET /v1/metrics."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hubbub.plan import Metric, Plan
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.catalogue import Catalogue, labels_of
from hubbub_store.serving import refusal_responses


class DayReports(BaseModel):
    day: date
    reports: int


class SegmentReports(BaseModel):
    segment: dict[str, str]
    reports: int


class MetricSummary(BaseModel):
    name: str
    category: str
    kind: str
    mechanism: str
    epsilon: float
    digest: str
    shuffled: bool
    by: dict[str, tuple[str, ...]]
    reports: int = Field(description="Folded, and within the retention period.")
    pending: int
    quarantined: int
    days: list[DayReports]
    segments: list[SegmentReports]


class Listing(BaseModel):
    plan: str
    pending: int = Field(description="Reports that are acknowledged but not yet in the estimates.")
    metrics: list[MetricSummary]


def router(aggregator: Aggregator) -> APIRouter:
    routes = APIRouter(tags=["estimates"])
    plan = aggregator.plan

    @routes.get("/v1/metrics", responses=refusal_responses(401, 403, 503))
    async def list_metrics() -> Listing:
        """The plan's metrics, and how many reports each has by day and by segment."""
        catalogue = await aggregator.catalogue(max_age=0)
        return Listing(
            plan=plan.name,
            pending=sum(catalogue.pending.values()),
            metrics=[_summary(plan, metric, catalogue) for metric in plan.metrics.values()],
        )

    return routes


def _summary(plan: Plan, metric: Metric, catalogue: Catalogue) -> MetricSummary:
    holdings = catalogue.holdings[metric.name]
    return MetricSummary(
        name=metric.name,
        category=metric.category,
        kind=metric.kind.name,
        mechanism=metric.definition.mechanism,
        epsilon=metric.definition.epsilon,
        digest=metric.definition.digest,
        shuffled=metric.shuffled,
        by={name: plan.segments[name] for name in metric.by},
        reports=sum(holdings.by_day.values()),
        pending=catalogue.pending.get(metric.name, 0),
        quarantined=catalogue.quarantined.get(metric.name, 0),
        days=[DayReports(day=day, reports=count) for day, count in holdings.by_day.items()],
        segments=[
            SegmentReports(segment=dict(labels_of(segment)), reports=count)
            for segment, count in sorted(holdings.by_segment.items())
        ],
    )
