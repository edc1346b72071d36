"""A metric that does not exist yet: what would be collected, and from how many."""

import json
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from hubbub.epsilon import MAX_REPORT_EPSILON, MIN_REPORT_EPSILON
from hubbub.kinds import Kind, kind_class
from hubbub.kinds.choice import MAX_VALUES
from hubbub.kinds.joint import MAX_FIELDS
from hubbub.kinds.vector import MAX_SIZE
from hubbub.schema import Section, parse_section

Subject = Literal["emoji", "choice", "flag", "text", "discovery", "number", "joint", "vector"]

MAX_DEVICES = 10**10


class Domain(NamedTuple):
    least: int
    default: int
    most: int


# For the subjects that have a size.
DOMAINS = {
    "choice": Domain(1, 100, MAX_VALUES),
    "text": Domain(1, 10_000, 10**9),
    "joint": Domain(2, 3, MAX_FIELDS),
    "vector": Domain(1, 100, MAX_SIZE),
}


class Fleet(Section):
    # FastAPI cannot read a query into a deferred model without a warning.
    model_config = ConfigDict(defer_build=False)

    devices: Annotated[int, Field(ge=1, le=MAX_DEVICES)] = 100_000
    active_share: Annotated[float, Field(ge=1e-6, le=1)] = 1.0
    days: Annotated[int, Field(ge=1, le=3660)] = 1


class Scenario(Fleet):
    """Every device sends one report a day, and spends `epsilon` on it."""

    kind: Subject = "emoji"
    epsilon: Annotated[float, Field(ge=MIN_REPORT_EPSILON, le=MAX_REPORT_EPSILON)] = 4.0
    # A choice's values, a text's candidates, a joint's yes-or-no fields, or a vector's dimensions.
    domain: int | None = None
    # The share that should be detectable.
    goal: Annotated[float, Field(ge=1e-9, le=1)] = 0.01

    @field_validator("domain")
    @classmethod
    def _domain_fits(cls, domain: int | None, given: ValidationInfo) -> int | None:
        if domain is not None and (kind := given.data.get("kind")):
            if kind not in DOMAINS:
                raise ValueError(f"only these kinds have one: {', '.join(DOMAINS)}")
            least, _, most = DOMAINS[kind]
            if not least <= domain <= most:
                raise ValueError(f"for a {kind}, it should be from {least} to {most:,}")
        return domain

    @property
    def size(self) -> int:
        return self.domain or DOMAINS.get(self.kind, DOMAINS["text"]).default

    @property
    def reports(self) -> int:
        return self.devices * self.days

    def build_kind(self) -> Kind:
        return _build_kind(self.kind, self.size)

    def plan_entry(self, mechanism: str) -> str:
        keys = {"category": "usage", **_keys(self.kind, self.size), "mechanism": mechanism}
        return "\n".join(
            ["[categories.usage]", f"daily_epsilon = {self.epsilon:g}", "", "[metrics.my_metric]"]
            + [f"{key} = {json.dumps(value)}" for key, value in keys.items() if key != "fields"]
            + [
                f"fields.{key} = {json.dumps(value)}"
                for key, value in keys.get("fields", {}).items()
            ]
        )


def _keys(subject: Subject, size: int) -> dict[str, Any]:
    """The keys of the metric's table that describe its values."""
    match subject:
        case "choice":
            return {"kind": "choice", "values_file": "values.txt"}
        case "text":
            return {"kind": "text", "candidates_file": "candidates.txt"}
        case "discovery":
            return {"kind": "text", "discover": True}
        case "number":
            return {"kind": "number", "min": 0, "max": 100}
        case "joint":
            fields = {f"answer_{number + 1}": ["no", "yes"] for number in range(size)}
            return {"kind": "joint", "fields": fields}
        case "vector":
            return {"kind": "vector", "size": size, "clip": 1}
        case _:
            return {"kind": subject}


@lru_cache(maxsize=4)
def _build_kind(subject: Subject, size: int) -> Kind:
    keys = _keys(subject, size)
    keys.pop("candidates_file", None)
    if keys.pop("values_file", None):
        keys["values"] = [str(number) for number in range(size)]
    return parse_section(kind_class(keys.pop("kind")), keys, "domain")
