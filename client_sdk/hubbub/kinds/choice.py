"""One of a list of values that the plan gives."""

from functools import cached_property
from numbers import Integral
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from hubbub.kinds.base import Listed
from hubbub.kinds.normalisation import normalise

# Twice the vocabulary of a large keyboard; every device holds the list in memory.
MAX_VALUES = 2_000_000


class Choice(Listed):
    """Values match whatever their case or spacing. Results show the list's first spelling."""

    name = "choice"
    model_config = ConfigDict(coerce_numbers_to_str=True)

    values: tuple[str, ...] = Field(max_length=MAX_VALUES)

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if not self._labels_by_key:
            raise ValueError("`values` or `values_file` must list at least one value")
        return self

    @cached_property
    def _labels_by_key(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for value in self.values:
            labels.setdefault(normalise(value), value.strip())
        labels.pop("", None)
        return labels

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._labels_by_key.values())

    def canonical(self, raw: object) -> str | None:
        if not isinstance(raw, str | Integral):
            return None
        return self._labels_by_key.get(normalise(str(raw)))

    def meaning(self) -> dict[str, Any]:
        return {"values": self.labels}
