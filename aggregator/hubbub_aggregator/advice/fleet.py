"""How each metric of an existing plan will do on a fleet."""

from dataclasses import dataclass

from hubbub.plan import Category, Metric, Plan
from hubbub.plan.category import WINDOW_DAYS
from hubbub.schema import parse_section
from hubbub_aggregator.advice.forecasts import Forecast, forecast_for, percent
from hubbub_aggregator.advice.scenario import DOMAINS, Fleet
from hubbub_aggregator.results import Result


class MetricAdvice(Result):
    metric: str
    mechanism: str
    # Of a rare value's count, or of a mean.
    stderr: float
    detectable_share: float


@dataclass(frozen=True)
class _Prospect:
    plan: Plan
    metric: Metric
    fleet: Fleet
    forecast: Forecast
    # What this metric expects from one device on one day.
    daily_reports: float

    @property
    def reports(self) -> float:
        return self.daily_reports * self.fleet.devices * self.fleet.days

    def advice(self) -> MetricAdvice:
        return MetricAdvice(
            metric=self.metric.name,
            mechanism=self.metric.definition.mechanism,
            stderr=self.forecast.stderr(self.reports),
            detectable_share=self.forecast.detectable_share(self.reports),
        )

    def problem(self) -> str | None:
        trouble = self._trouble()
        if trouble is None:
            return None
        span = "in a day" if self.fleet.days == 1 else f"over {self.fleet.days:,} days"
        return (
            f"{self.metric.name}: the fleet is too small. "
            f"{self.fleet.devices:,} devices {span} {trouble}. {self._mend()}"
        )

    @property
    def _min_batch(self) -> int:
        """A shuffler forwards nothing of a day until it holds this many reports."""
        return self.plan.shuffle.min_batch if self.plan.shuffle and self.metric.shuffled else 0

    def _trouble(self) -> str | None:
        daily = self.daily_reports * self.fleet.devices
        if daily < self._min_batch:
            return f"give it {daily:,.0f} reports a day, under min_batch ({self._min_batch:,})"
        if self.reports < (least := self.plan.min_reports):
            return f"give it {self.reports:,.0f} reports, under min_reports ({least:,})"
        share = self.forecast.detectable_share(self.reports)
        return self.forecast.describe(share) if share > self.forecast.hopeless_share else None

    def _mend(self) -> str:
        goal, days = self.forecast.hopeless_share, self.fleet.days
        least = max(self.plan.min_reports, self._min_batch * days)
        needed = self.forecast.devices_needed(goal, self.daily_reports * days, least)
        if needed is None:
            return "No fleet is large enough: give it more epsilon."
        return f"To reach {percent(goal)} it needs about {needed:,} devices."


def advise_plan(
    plan: Plan, devices: int, *, active_share: float = 1.0, days: int = 1
) -> list[MetricAdvice]:
    return [prospect.advice() for prospect in _prospects(plan, devices, active_share, days)]


def check_fleet(plan: Plan, devices: int, *, active_share: float = 1.0, days: int = 1) -> list[str]:
    """A few sentences about each metric from which this fleet would learn next to nothing."""
    problems = (prospect.problem() for prospect in _prospects(plan, devices, active_share, days))
    return [problem for problem in problems if problem]


def _prospects(plan: Plan, devices: int, active_share: float, days: int) -> list[_Prospect]:
    given = {"devices": devices, "active_share": active_share, "days": days}
    fleet = parse_section(Fleet, given, "")
    prospects = []
    for metric in plan.metrics.values():
        category = plan.categories[metric.category]
        slots = category.reports_per_day * _share_of_days(category)
        candidates = len(metric.candidates()) or DOMAINS["text"].default
        forecast = forecast_for(metric.definition, active_share, candidates)
        prospects.append(_Prospect(plan, metric, fleet, forecast, slots * plan.slot_chance(metric)))
    return prospects


def _share_of_days(category: Category) -> float:
    """How often a new installation takes part, under the category's long-run caps."""
    daily = category.units_within(None)
    shares = [1.0]
    if category.window_units is not None:
        shares.append(category.window_units // daily / WINDOW_DAYS)
    if category.lifetime_units is not None:
        shares.append(category.lifetime_units // daily / category.lifetime_days)
    return min(shares)
