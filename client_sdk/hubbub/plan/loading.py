"""From TOML to a `Plan`, or to one message that names the key and the mend."""

import math
import tomllib
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from hubbub.errors import PlanError
from hubbub.plan.category import Category
from hubbub.plan.metric import Metric, parse_metric
from hubbub.plan.plan import OTHER, Plan
from hubbub.plan.rounds import ROUND_LABELS, ROUND_SEGMENT
from hubbub.schema import MAX_SEGMENTS, Name, Section, SegmentValue, Whole, parse_section, suggest

# Long lists belong in a values_file.
MAX_PLAN_BYTES = 4 << 20
MAX_METRICS = 1000
# Each combination of a metric's segments has counters of its own, every day.
MAX_SEGMENT_COMBINATIONS = 10_000
# Segment names are query parameters of the estimates API, beside these.
_RESERVED_SEGMENTS = ("from", "to", "top", "format", "above", "value", "token", ROUND_SEGMENT)


class PlanTable(Section):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    retention_days: Annotated[Whole, Field(ge=1, le=3660)] = 90
    late_days: Annotated[Whole, Field(ge=1, le=366)] = 7
    min_reports: Annotated[Whole, Field(ge=1)] = 100
    segments: Annotated[dict[Name, tuple[SegmentValue, ...]], Field(max_length=MAX_SEGMENTS)] = {}  # noqa: RUF012
    categories: dict[Name, dict[str, Any]]
    metrics: Annotated[dict[Name, dict[str, Any]], Field(min_length=1, max_length=MAX_METRICS)]
    shuffle: dict[str, Any] | None = None


def load_plan(path: str | PathLike[str]) -> Plan:
    """Read a plan file. Paths in it are relative to it."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PLAN_BYTES + 1)
        if len(content) > MAX_PLAN_BYTES:
            raise PlanError(f"larger than {MAX_PLAN_BYTES >> 20} MiB; move lists to a values_file")
        return parse_plan(content.decode("utf-8-sig"), path.absolute().parent)
    except OSError as error:
        raise PlanError(f"{path}: {error.strerror}; `hubbub init` writes a plan") from None
    except UnicodeDecodeError:
        raise PlanError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except PlanError as error:
        raise PlanError(f"{path}: {error}") from None


def parse_plan(text: str, folder: Path = Path()) -> Plan:
    """Read a plan's text. Paths in it are relative to `folder`."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise PlanError(f"not valid TOML: {error}") from None
    table = parse_section(PlanTable, document, "")
    categories = {
        name: parse_section(Category, category, f"categories.{name}")
        for name, category in table.categories.items()
    }
    shuffle = None
    if table.shuffle is not None:
        from hubbub.plan.shuffle import Shuffle

        shuffle = parse_section(Shuffle, table.shuffle, "shuffle")
    metrics = {
        name: parse_metric(name, metric, categories, folder, shuffled_by_default=bool(shuffle))
        for name, metric in table.metrics.items()
    }
    segments = {name: _segment_values(name, values) for name, values in table.segments.items()}
    if any(metric.rounds for metric in metrics.values()):
        segments[ROUND_SEGMENT] = (*ROUND_LABELS, OTHER)
    plan = Plan(
        name=table.name,
        retention_days=table.retention_days,
        late_days=table.late_days,
        min_reports=table.min_reports,
        segments=segments,
        categories=categories,
        metrics=metrics,
        shuffle=shuffle,
    )
    _check_whole(plan)
    for metric in plan.metrics.values():
        _check_references(plan, metric)
    return plan


def _segment_values(name: str, values: tuple[str, ...]) -> tuple[str, ...]:
    if name in _RESERVED_SEGMENTS:
        raise PlanError(f"segments.{name}: the estimates API uses this name; pick another")
    return (*dict.fromkeys(value for value in values if value != OTHER), OTHER)


def _check_whole(plan: Plan) -> None:
    if plan.late_days > plan.retention_days:
        raise PlanError(f"late_days: lower it to retention_days ({plan.retention_days}) or less")
    for name in plan.categories:
        if not plan.metrics_of(name):
            raise PlanError(f"categories.{name}: no metric uses it; add one or remove it")


def _check_references(plan: Plan, metric: Metric) -> None:
    key = f"metrics.{metric.name}"
    for name in metric.by:
        if name not in plan.segments:
            raise PlanError(f'{key}.by: [segments] has no "{name}"; {suggest(name, plan.segments)}')
    if math.prod(len(plan.segments[name]) for name in metric.by) > MAX_SEGMENT_COMBINATIONS:
        raise PlanError(f"{key}.by: over {MAX_SEGMENT_COMBINATIONS:,} combinations; use fewer")
    if metric.shuffled and plan.shuffle is None:
        raise PlanError(f"{key}.shuffle: the plan has no [shuffle] table; add one")
