"""A number in a stated range."""

import math
import numbers
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hubbub.kinds.base import Kind
from hubbub.schema import Real

# Any 64-bit counter fits, and variances stay far from overflow.
Bound = Annotated[Real, Field(ge=-1e20, le=1e20)]


class Number(Kind):
    """Finite numbers are clamped to the range. Anything else, text included, is invalid."""

    name = "number"

    min: Bound
    max: Bound
    unit: str = ""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.span <= 0:
            raise ValueError("`max` must be above `min`")
        return self

    @property
    def span(self) -> float:
        return self.max - self.min

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("square_wave", "piecewise", "laplace", "gaussian", "bipartite")

    def auto(self, epsilon: float) -> str:
        # From 6 up, piecewise has as good a histogram and half the error in the mean.
        return "square_wave" if epsilon < 6 else "piecewise"

    def canonical(self, raw: object) -> float | None:
        if isinstance(raw, bool) or not isinstance(raw, numbers.Real | Decimal):
            return None
        try:
            value = float(raw)
        except (OverflowError, ValueError):
            return None
        return min(max(value, self.min), self.max) if math.isfinite(value) else None

    def meaning(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"unit"})
