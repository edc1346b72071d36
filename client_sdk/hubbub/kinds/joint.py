"""A few small attributes of one device, reported together."""

import itertools
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, field_validator, model_validator

from hubbub.kinds.base import Listed
from hubbub.kinds.choice import Choice
from hubbub.kinds.normalisation import normalise
from hubbub.schema import Name

SEPARATOR = "|"
MAX_FIELDS = 8
# A table's cell adds up the noise of every combination in it, so larger products are useless.
MAX_COMBINATIONS = 1024


class Joint(Listed):
    """A value gives every field: as a mapping, a sequence in order, or text like "short|low"."""

    name = "joint"
    model_config = ConfigDict(coerce_numbers_to_str=True)

    fields: dict[Name, tuple[str, ...]]

    @field_validator("fields", mode="before")
    @classmethod
    def _from_pairs(cls, given: object) -> object:
        """Reads `meaning`, which lists pairs because stored JSON sorts a table's keys."""
        if isinstance(given, list) and all(isinstance(p, list) and len(p) == 2 for p in given):
            return {str(name): values for name, values in given}
        return given

    @model_validator(mode="after")
    def _is_a_small_table(self) -> Self:
        if not 2 <= len(self.fields) <= MAX_FIELDS:
            raise ValueError(f"`fields` must have 2 to {MAX_FIELDS} lists of values")
        for name, values in self.fields.items():
            if len(values) < 2 or len({normalise(value) for value in values} - {""}) < len(values):
                raise ValueError(f"`fields.{name}` must list two or more values, all different")
            if any(SEPARATOR in value for value in values):
                raise ValueError(f'`fields.{name}` has a value with "{SEPARATOR}"; rename it')
        if math.prod(map(len, self.fields.values())) > MAX_COMBINATIONS:
            raise ValueError(
                f"over {MAX_COMBINATIONS:,} combinations; split `fields` in two metrics"
            )
        return self

    @cached_property
    def choices(self) -> dict[str, Choice]:
        return {name: Choice(values=values) for name, values in self.fields.items()}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        combinations = itertools.product(*(choice.labels for choice in self.choices.values()))
        return tuple(map(SEPARATOR.join, combinations))

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("rr", "projective")

    def canonical(self, raw: object) -> str | None:
        if isinstance(raw, Mapping):
            raw = [raw.get(name) for name in self.fields]
        elif isinstance(raw, str):
            raw = raw.split(SEPARATOR, len(self.fields))
        if not isinstance(raw, list | tuple) or len(raw) != len(self.fields):
            return None
        labels = []
        for choice, part in zip(self.choices.values(), raw, strict=True):
            label = choice.canonical(bool(part) if isinstance(part, np.bool_) else part)
            if label is None:
                return None
            labels.append(label)
        return SEPARATOR.join(labels)

    def split(self, label: str) -> dict[str, str]:
        """Each field's value in a canonical label."""
        return dict(zip(self.fields, label.split(SEPARATOR), strict=True))

    def meaning(self) -> dict[str, Any]:
        return {"fields": [[name, list(choice.labels)] for name, choice in self.choices.items()]}
