"""A whole plan, checked and ready to use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hubbub.errors import PlanError
from hubbub.plan.category import Category
from hubbub.plan.metric import Metric
from hubbub.schema import suggest

if TYPE_CHECKING:
    from hubbub.plan.shuffle import Shuffle

OTHER = "other"


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    retention_days: int
    late_days: int
    min_reports: int
    # Each segment's values, ending with OTHER.
    segments: Mapping[str, tuple[str, ...]]
    categories: Mapping[str, Category]
    metrics: Mapping[str, Metric]
    shuffle: "Shuffle | None"

    def metric(self, name: str) -> Metric:
        """Like `metrics[name]`, for a name that a user typed."""
        if name not in self.metrics:
            raise PlanError(f'the plan has no metric "{name}"; {suggest(name, self.metrics)}')
        return self.metrics[name]

    def metrics_of(self, category: str) -> list[Metric]:
        return [metric for metric in self.metrics.values() if metric.category == category]

    def slot_chance(self, metric: Metric) -> float:
        """The chance that a slot of its category goes to this metric."""
        return metric.weight / sum(rival.weight for rival in self.metrics_of(metric.category))

    def segment_for(self, metric: Metric, given: Mapping[str, str]) -> dict[str, str]:
        """The labels that this metric's reports carry. An unlisted or missing one is OTHER."""
        return {
            name: given[name] if given.get(name) in self.segments[name] else OTHER
            for name in metric.by
        }
