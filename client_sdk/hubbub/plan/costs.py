"""The most that a plan can cost one person."""

from hubbub.epsilon import from_units, to_units
from hubbub.plan.category import WINDOW_DAYS
from hubbub.plan.plan import Plan
from hubbub.tables.writing import Row


def category_costs(plan: Plan) -> list[Row]:
    """Epsilon by category. Days add up, as they do in a device's ledger."""
    rows: list[Row] = []
    for name, category in plan.categories.items():
        uncapped = WINDOW_DAYS * to_units(category.daily_epsilon)
        rows.append(
            {
                "category": name,
                "reports_per_day": category.reports_per_day,
                "epsilon_per_report": from_units(category.report_units(category.daily_epsilon)),
                "epsilon_per_day": category.daily_epsilon,
                "epsilon_per_90_days": from_units(min(uncapped, category.window_units or uncapped)),
                "lifetime_cap": category.lifetime_epsilon,
            }
        )
    return rows


def metric_costs(plan: Plan) -> list[Row]:
    return [
        {
            "metric": metric.name,
            "category": metric.category,
            "kind": metric.kind.name,
            "mechanism": metric.definition.mechanism,
            "slot_chance": plan.slot_chance(metric),
            "delta": metric.definition.randomizer.delta,
            "report_bytes": metric.definition.randomizer.width,
            "digest": metric.definition.digest,
        }
        for metric in plan.metrics.values()
    ]
