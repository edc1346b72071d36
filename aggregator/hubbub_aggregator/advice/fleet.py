"""How each metric of an existing plan will do on a fleet."""

from collections.abc import Iterator

from hubbub.plan import Metric, Plan
from hubbub.schema import parse_section
from hubbub_aggregator.advice.forecasts import Forecast, forecast_for, percent, round_up
from hubbub_aggregator.advice.scenario import DOMAINS, Fleet
from hubbub_aggregator.results import Result


class MetricAdvice(Result):
    metric: str
    mechanism: str
    # Of a rare value's count, or of a mean.
    stderr: float
    detectable_share: float


def advise_plan(
    plan: Plan, devices: int, *, active_share: float = 1.0, days: int = 1
) -> list[MetricAdvice]:
    return [
        MetricAdvice(
            metric=metric.name,
            mechanism=metric.definition.mechanism,
            stderr=forecast.stderr(devices * reports_each),
            detectable_share=forecast.detectable_share(devices * reports_each),
        )
        for metric, forecast, reports_each in _forecasts(plan, devices, active_share, days)
    ]


def check_fleet(plan: Plan, devices: int, *, active_share: float = 1.0, days: int = 1) -> list[str]:
    """A sentence or two about each metric from which this fleet would learn next to nothing."""
    span = "a day" if days == 1 else f"over {days:,} days"
    problems = []
    for metric, forecast, reports_each in _forecasts(plan, devices, active_share, days):
        reports = devices * reports_each
        share = forecast.detectable_share(reports)
        if reports < plan.min_reports:
            trouble = f"give it {reports:,.0f} reports, under min_reports ({plan.min_reports:,})"
        elif share > forecast.hopeless_share:
            trouble = forecast.describe(share)
        else:
            continue
        needed = forecast.devices_needed(forecast.hopeless_share, reports_each)
        mend = "No fleet is large enough: give it more epsilon."
        if needed is not None:
            needed = max(needed, round_up(plan.min_reports / reports_each))
            mend = (
                f"To reach {percent(forecast.hopeless_share)} it needs about {needed:,} devices, "
                "or more days, weight or epsilon."
            )
        problems.append(
            f"{metric.name}: the fleet is too small. {devices:,} devices {span} {trouble}. {mend}"
        )
    return problems


def _forecasts(
    plan: Plan, devices: int, active_share: float, days: int
) -> Iterator[tuple[Metric, Forecast, float]]:
    """Each metric's forecast, and how many reports it expects from one device."""
    parse_section(Fleet, {"devices": devices, "active_share": active_share, "days": days}, "")
    for metric in plan.metrics.values():
        slots = plan.categories[metric.category].reports_per_day * days
        candidates = len(metric.candidates()) or DOMAINS["text"][0]
        forecast = forecast_for(metric.definition, active_share, candidates)
        yield metric, forecast, slots * plan.slot_chance(metric)
