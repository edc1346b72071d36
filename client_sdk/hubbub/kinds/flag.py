"""Yes or no."""

from numbers import Real

import numpy as np

from hubbub.kinds.base import Listed

_SPELLINGS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "1.0"), "true"),
    **dict.fromkeys(("false", "no", "n", "off", "0", "0.0"), "false"),
}


class Flag(Listed):
    name = "flag"

    @property
    def labels(self) -> tuple[str, ...]:
        return ("false", "true")

    @property
    def mechanisms(self) -> tuple[str, ...]:
        return ("rr",)

    def canonical(self, raw: object) -> str | None:
        if not isinstance(raw, str | Real | np.bool_):
            return None
        return _SPELLINGS.get(str(raw).strip().lower())
