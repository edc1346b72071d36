"""Free text, scored against candidates or discovered."""

import re
from functools import cached_property
from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator

from hubbub.kinds.base import Kind
from hubbub.kinds.normalisation import normalise
from hubbub.schema import Whole

MAX_LENGTH = 256
DISCOVERY_LENGTH = 32
# Every device holds the list in memory.
MAX_IGNORED = 2_000_000
# Normalising turns this character into three dots, so no complete text can end in it.
CUT_MARK = "…"
# Work on a pasted page stops here, far beyond what survives the cut.
_MAX_RAW_LENGTH = 16 * MAX_LENGTH
_RANGE = re.compile("(.)-(.)")


class Text(Kind):
    name = "text"
    model_config = ConfigDict(coerce_numbers_to_str=True)

    discover: bool = False
    max_length: Annotated[Whole, Field(ge=1, le=MAX_LENGTH)] | None = None
    # Characters and ranges, as in "a-z0-9 ". A text with any other character is invalid.
    alphabet: Annotated[str, Field(strict=True)] | None = None
    # Texts that count as no event, and so leave the slot to others.
    ignore: tuple[str, ...] = Field((), max_length=MAX_IGNORED)

    @field_validator("alphabet")
    @classmethod
    def _spell_out(cls, alphabet: str | None) -> str | None:
        if alphabet is None:
            return None
        written = _RANGE.sub(_characters_between, alphabet)
        characters = set("".join(map(normalise, written)) + normalise(written).replace(" ", ""))
        if not characters:
            raise ValueError('list the characters that texts may hold, such as "a-z0-9 "')
        characters |= set(written) & {" "}
        # A leading hyphen is no range, so the result reads back as itself.
        return "".join(sorted(characters, key=lambda character: (character != "-", character)))

    @property
    def length(self) -> int:
        return self.max_length or (DISCOVERY_LENGTH if self.discover else MAX_LENGTH)

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("prefix", "sfp") if self.discover else ("projective", "cms", "hcms", "rappor")

    def auto(self, epsilon: float) -> str:
        return self.mechanisms[0]

    def canonical(self, raw: object) -> str | None:
        text = self._valid(raw)
        return None if text in self._ignored else text

    def ignores(self, raw: object) -> bool:
        return self._valid(raw) in self._ignored

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {"ignore": sorted(self._ignored)}

    def _valid(self, raw: object) -> str | None:
        if not isinstance(raw, str):
            return None
        text = normalise(raw[:_MAX_RAW_LENGTH])
        kept = text[: self.length]
        if not kept or (self.alphabet and not self._characters.issuperset(kept)):
            return None
        return kept if kept == text else kept + CUT_MARK

    @cached_property
    def _characters(self) -> frozenset[str]:
        return frozenset(self.alphabet or "")

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return frozenset(filter(None, map(self._valid, self.ignore)))


def _characters_between(ends: re.Match[str]) -> str:
    first, last = map(ord, ends.groups())
    if first > last:
        raise ValueError(f'the range "{ends[0]}" runs backwards; put a plain hyphen first')
    return "".join(map(chr, range(first, last + 1)))
