"""The query string that all the estimate routes share."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from hubbub.plan import Metric, Plan
from hubbub_aggregator.service.catalogue import Holdings, Selection, labels_of
from hubbub_store.serving import Refused

MAX_THRESHOLDS = 100
MAX_VALUES = 1000


def _iso_day(text: object) -> object:
    # pydantic alone would read 20270102 as seconds since 1970.
    if isinstance(text, str) and not re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        raise ValueError("write a day as YYYY-MM-DD")
    return text


Day = Annotated[date, BeforeValidator(_iso_day)]


class Parameters(BaseModel):
    """Any other parameter names a segment, and may be repeated."""

    model_config = ConfigDict(frozen=True)

    first: Day | None = Field(None, alias="from", description="The first UTC day to include.")
    last: Day | None = Field(None, alias="to", description="The last UTC day to include.")
    top: int = Field(100, ge=0, le=10**9, description="How many values to list; 0 lists all.")
    format: Annotated[Literal["json", "csv"], BeforeValidator(str.lower)] = "json"

    def selection(
        self, query: Iterable[tuple[str, str]], plan: Plan, metric: Metric, holdings: Holdings
    ) -> Selection:
        """A misspelt filter is refused: ignored, it would give a plausible wrong answer."""
        first, last = self.first or date.min, self.last or date.max
        if first > last:
            raise Refused(422, "bad_parameter", "`from` is later than `to`.")
        own = [field.alias or name for name, field in type(self).__pydantic_fields__.items()]
        kept = defaultdict(set)
        for name, value in query:
            if name in own:
                continue
            if name not in metric.by:
                known = ", ".join([*own, *metric.by])
                detail = f"There is an unknown parameter. For {metric.name}, use {known}."
                raise Refused(422, "bad_parameter", detail)
            if value not in plan.segments[name] and not _once_listed(holdings, name, value):
                detail = f"{name} is one of {', '.join(plan.segments[name])}."
                raise Refused(422, "bad_parameter", detail)
            kept[name].add(value)
        return Selection(first, last, {name: frozenset(values) for name, values in kept.items()})


class EstimateParameters(Parameters):
    above: list[FiniteFloat] = Field(
        [], max_length=MAX_THRESHOLDS, description="For a number: give the share above each."
    )


class SeriesParameters(Parameters):
    top: int = Field(10, ge=0, le=MAX_VALUES, description="Without `value`: how many to follow.")
    value: list[str] = Field([], max_length=MAX_VALUES, description="The values to follow.")


class ScoreParameters(Parameters):
    top: int = Field(0, ge=0, le=10**9, description="How many candidates to list; 0 lists all.")


def _once_listed(holdings: Holdings, name: str, value: str) -> bool:
    return any(labels_of(segment).get(name) == value for segment in holdings.by_segment)
