"""What the plan costs one installation, in figures and in plain words."""

import math

from hubbub.epsilon import from_units, to_units
from hubbub.plan import Category, Plan
from hubbub_aggregator.accounting import composed_epsilon
from hubbub_aggregator.estimation import family
from hubbub_aggregator.results import Result

HORIZONS = (1, 30, 90)
DELTA = 1e-6
# Past this much certainty, a percentage would only make the bound look useful.
_HOPELESSLY_SURE = 0.999


class Loss(Result):
    days: int
    # The plain sum, as the ledger charges it, and the δ that goes with it.
    epsilon: float
    delta: float
    # The least ε at a slightly larger δ.
    tight_epsilon: float
    tight_delta: float
    meaning: str


class Share(Result):
    name: str
    chance: float


class Budget(Result):
    name: str
    daily_epsilon: float
    reports_per_day: int
    tiers: tuple[float, ...]
    metrics: list[Share]
    losses: list[Loss]


class Features(Result):
    discover: bool
    rounds: bool


class Overview(Result):
    name: str
    retention_days: int
    min_reports: int
    daily_epsilon: float
    has_truth: bool
    categories: list[Budget]
    metrics: dict[str, Features]


def overview(plan: Plan, *, has_truth: bool) -> Overview:
    daily_units = sum(to_units(category.daily_epsilon) for category in plan.categories.values())
    return Overview(
        name=plan.name,
        retention_days=plan.retention_days,
        min_reports=plan.min_reports,
        daily_epsilon=from_units(daily_units),
        has_truth=has_truth,
        categories=[_budget(plan, name) for name in plan.categories],
        metrics={
            name: Features(discover=family(metric.kind) == "discovery", rounds=bool(metric.rounds))
            for name, metric in plan.metrics.items()
        },
    )


def _budget(plan: Plan, name: str) -> Budget:
    category, metrics = plan.categories[name], plan.metrics_of(name)
    report_delta = max(metric.definition.randomizer.delta for metric in metrics)
    return Budget(
        name=name,
        daily_epsilon=category.daily_epsilon,
        reports_per_day=category.reports_per_day,
        tiers=category.tiers,
        metrics=[Share(name=metric.name, chance=plan.slot_chance(metric)) for metric in metrics],
        losses=[_loss(category, days, report_delta) for days in HORIZONS],
    )


def _loss(category: Category, days: int, report_delta: float) -> Loss:
    daily = to_units(category.daily_epsilon)
    caps = [cap // daily for cap in (category.window_units, category.lifetime_units) if cap]
    reports = min([days, *caps]) * category.reports_per_day
    each = category.report_units(category.daily_epsilon)
    epsilon, delta = from_units(each * reports), report_delta * reports
    tight = epsilon
    # While the worst outcome is likelier than δ, composing gains too little to pay for its import.
    worst_outcome = (1 + math.exp(-from_units(each))) ** -reports
    if worst_outcome < 2 * DELTA and delta < 0.1:
        tight = composed_epsilon(
            from_units(each), reports, delta + DELTA, report_delta=report_delta
        )
    return Loss(
        days=days,
        epsilon=epsilon,
        delta=delta,
        tight_epsilon=tight,
        tight_delta=delta + DELTA,
        meaning=_in_words(epsilon, days),
    )


def _in_words(epsilon: float, days: int) -> str:
    certainty = 1 / (1 + math.exp(-epsilon))
    if certainty < _HOPELESSLY_SURE:
        return f"The observer can become at most {math.ceil(certainty * 1000) / 10:g}% sure."
    if days == 1:
        return "The observer could become all but certain of what happened that day."
    return "A steady habit could show through. A single day's event stays as hidden as before."
