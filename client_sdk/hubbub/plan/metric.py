"""A metric: what is measured, under which category, and by which mechanism."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from hubbub.definition import Definition
from hubbub.errors import FileError, PlanError
from hubbub.kinds import KINDS, Kind, kind_class
from hubbub.plan.category import Category
from hubbub.plan.rounds import ROUND_SEGMENT, Rounds
from hubbub.randomizers import randomizer_class
from hubbub.schema import Name, Real, Section, parse_section, suggest


class MetricTable(Section):
    """The keys that every metric has. The rest of its table belongs to its kind."""

    category: Name
    kind: str
    mechanism: str = "auto"
    settings: dict[str, Any] = Field(default_factory=dict)
    weight: Annotated[Real, Field(ge=1e-6, le=1e6)] = 1
    by: tuple[Name, ...] = ()
    keep: Literal["random", "last"] = "random"
    # By default a metric is shuffled when the plan has a [shuffle] table.
    shuffle: bool | None = None
    rounds: dict[str, Any] | None = None
    values_file: str | None = None
    ignore_file: str | None = None
    candidates_file: str | None = None


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    category: str
    kind: Kind
    weight: float
    by: tuple[str, ...]
    keep: Literal["random", "last"]
    shuffled: bool
    # By daily epsilon: the category's own first, then its stricter tiers.
    definitions: Mapping[float, Definition]
    candidates_file: Path | None
    rounds: Rounds | None = None

    @property
    def definition(self) -> Definition:
        """The definition of devices that have not chosen a stricter tier."""
        return next(iter(self.definitions.values()))

    def candidates(self) -> list[str]:
        """Read afresh, and only by servers: the file may change, and devices need not have it."""
        from hubbub.tables import read_labels

        return read_labels(self.candidates_file, self.kind) if self.candidates_file else []


def parse_metric(
    name: str,
    table: Mapping[str, Any],
    categories: Mapping[str, Category],
    folder: Path,
    *,
    shuffled_by_default: bool,
) -> Metric:
    key = f"metrics.{name}"
    shared = {field: table[field] for field in table if field in MetricTable.model_fields}
    # Until the kind is known, no key can be called its own, so a misspelling is reported here.
    common = parse_section(MetricTable, shared if {"kind", "category"} <= {*table} else table, key)
    if common.category not in categories:
        raise PlanError(f"{key}.category: no such category; {suggest(common.category, categories)}")
    own = {field: table[field] for field in table if field not in shared}
    kind = _parse_kind(key, common, own, folder)
    category = categories[common.category]
    rounds = (
        None if common.rounds is None else parse_section(Rounds, common.rounds, f"{key}.rounds")
    )
    return Metric(
        name=name,
        category=common.category,
        kind=kind,
        weight=common.weight,
        by=tuple(dict.fromkeys((*common.by, ROUND_SEGMENT) if rounds else common.by)),
        keep=common.keep,
        shuffled=shuffled_by_default if common.shuffle is None else common.shuffle,
        definitions=_define(key, common, kind, category),
        candidates_file=folder / common.candidates_file if common.candidates_file else None,
        rounds=rounds,
    )


def _parse_kind(key: str, common: MetricTable, own: dict[str, Any], folder: Path) -> Kind:
    if common.kind not in KINDS:
        raise PlanError(f"{key}.kind: no such kind; {suggest(common.kind, KINDS)}")
    if common.candidates_file is not None and common.kind != "text":
        raise PlanError(f'{key}.candidates_file: only a "text" metric has candidates; remove it')
    if common.rounds is not None and common.kind != "vector":
        raise PlanError(f'{key}.rounds: only a "vector" metric has rounds; remove it')
    for listed, kind in (("values", "choice"), ("ignore", "text")):
        if (name := getattr(common, f"{listed}_file")) is None:
            continue
        if common.kind != kind or listed in own:
            raise PlanError(f'{key}.{listed}_file: it replaces `{listed}` of a "{kind}"; remove it')
        from hubbub.tables import read_list

        try:
            own[listed] = read_list(folder / name)
        except FileError as error:
            raise PlanError(f"{key}.{listed}_file: {error}") from None
    return parse_section(kind_class(common.kind), own, key, siblings=MetricTable.model_fields)


def _define(
    key: str, common: MetricTable, kind: Kind, category: Category
) -> dict[float, Definition]:
    if common.mechanism not in (allowed := ("auto", *kind.mechanisms)):
        raise PlanError(f"{key}.mechanism: this metric can use only {', '.join(allowed)}")
    definitions = {}
    for daily in category.daily_epsilons:
        mechanism = common.mechanism
        if mechanism == "auto":
            mechanism = kind.auto(daily / category.reports_per_day)
        model = randomizer_class(kind, mechanism).Settings
        settings = parse_section(model, common.settings, f"{key}.settings")
        definitions[daily] = Definition(kind, mechanism, settings, category.report_units(daily))
        try:
            _ = definitions[daily].randomizer
        except ValueError as error:
            raise PlanError(f"{key}: {error}") from None
    return definitions
