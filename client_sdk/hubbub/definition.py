"""All that gives a metric's reports their meaning, and its digest."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from hubbub.epsilon import from_units
from hubbub.errors import HubbubError
from hubbub.kinds import KINDS, Kind, kind_class
from hubbub.randomizers import Randomizer, randomizer_class
from hubbub.schema import Section

DIGEST_LENGTH = 16


@dataclass(frozen=True, eq=False, repr=False)
class Definition:
    """Reports can be added up exactly when their definitions have the same digest."""

    kind: Kind
    mechanism: str
    settings: Section
    # What one report may spend, and what the ledger charges for it.
    epsilon_units: int

    @property
    def epsilon(self) -> float:
        return from_units(self.epsilon_units)

    @cached_property
    def randomizer(self) -> Randomizer:
        return randomizer_class(self.kind, self.mechanism)(self.kind, self.epsilon, self.settings)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:DIGEST_LENGTH]

    def describe(self) -> dict[str, Any]:
        return {
            "kind": self.kind.name,
            "kind_version": self.kind.version,
            "values": self.kind.meaning(),
            "mechanism": self.mechanism,
            "mechanism_version": self.randomizer.version,
            "settings": self.settings.model_dump(mode="json"),
            "epsilon_units": self.epsilon_units,
        }

    def to_json(self) -> str:
        """The canonical text that is hashed, and that servers keep to decode old reports."""
        return json.dumps(self.describe(), sort_keys=True, separators=(",", ":"))

    @staticmethod
    @lru_cache(maxsize=256)
    def from_json(text: str) -> "Definition":
        stored = json.loads(text)
        unknown = HubbubError("a stored metric comes from a newer release; upgrade Hubbub")
        if stored["kind"] not in KINDS:
            raise unknown
        kind = kind_class(stored["kind"]).model_validate(stored["values"])
        if stored["kind_version"] != kind.version or stored["mechanism"] not in kind.mechanisms:
            raise unknown
        randomizer = randomizer_class(kind, stored["mechanism"])
        if stored["mechanism_version"] != randomizer.version:
            raise unknown
        settings = randomizer.Settings.model_validate(stored["settings"])
        return Definition(kind, stored["mechanism"], settings, stored["epsilon_units"])

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the text alone, and build the tables once for all their tasks.
        return Definition.from_json, (self.to_json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Definition) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Definition {self.kind.name} {self.mechanism} ε={self.epsilon:g} {self.digest}>"
