"""A kind says which values a metric takes, and gives each one canonical form."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from hubbub.schema import Section

# A canonical value of any kind. None is "nothing": no event happened.
Value = Any


class Kind(Section):
    """The keys of a metric's table that describe its values."""

    name: ClassVar[str]
    # Raise it when `canonical` changes what any input means: it is part of the digest.
    version: ClassVar[int] = 1

    @property
    @abstractmethod
    def mechanisms(self) -> tuple[str, ...]:
        """The mechanisms that can carry this kind."""

    @abstractmethod
    def auto(self, epsilon: float) -> str:
        """The mechanism with the lowest error. The answer for given inputs must never change."""

    @abstractmethod
    def canonical(self, raw: object) -> Value | None:
        """The one form of a recorded value, or None for an invalid one."""

    def ignores(self, raw: object) -> bool:
        """Whether `canonical` gives None because the plan says so, and not for a fault."""
        return False

    def meaning(self) -> dict[str, Any]:
        """The keys that give reports their meaning: enough to build this kind again."""
        return self.model_dump(mode="json")


class Listed(Kind):
    """A kind with a fixed list of labels. Its canonical values are those labels."""

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @cached_property
    def numbering(self) -> Mapping[str | None, int]:
        """Each label's number, counted from 1. "Nothing" is 0."""
        return {label: number for number, label in enumerate((None, *self.labels))}

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("rr", "unary", "projective", "cms", "hcms", "rappor")

    def auto(self, epsilon: float) -> str:
        # Where the variance of randomized response crosses the optimum for large lists.
        return "rr" if len(self.labels) + 1 < 3 * math.exp(epsilon) + 2 else "projective"
