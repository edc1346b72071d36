"""Free text, scored against candidates or discovered."""

from typing import Annotated

from pydantic import Field

from hubbub.kinds.base import Kind
from hubbub.kinds.normalisation import normalise
from hubbub.schema import Whole

MAX_LENGTH = 256
DISCOVERY_LENGTH = 32
# Normalising turns this character into three dots, so no complete text can end in it.
CUT_MARK = "…"
# Work on a pasted page stops here, far beyond what survives the cut.
_MAX_RAW_LENGTH = 16 * MAX_LENGTH


class Text(Kind):
    name = "text"

    discover: bool = False
    max_length: Annotated[Whole, Field(ge=1, le=MAX_LENGTH)] | None = None

    @property
    def length(self) -> int:
        return self.max_length or (DISCOVERY_LENGTH if self.discover else MAX_LENGTH)

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("prefix", "sfp") if self.discover else ("projective", "cms", "hcms", "rappor")

    def auto(self, epsilon: float) -> str:
        return self.mechanisms[0]

    def canonical(self, raw: object) -> str | None:
        if not isinstance(raw, str):
            return None
        text = normalise(raw[:_MAX_RAW_LENGTH])
        if len(text) > self.length:
            return text[: self.length] + CUT_MARK
        return text or None
