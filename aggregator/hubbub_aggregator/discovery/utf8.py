"""UTF-8 as an automaton, with a guess at the next byte that knows no language."""

import string

import numpy as np
from numpy.typing import NDArray

SPACE = ord(" ")
_LEADS = range(0xC2, 0xF5)
_CONTINUATIONS = slice(0x80, 0xC0)
# The bytes of case-folded text.
ANY_TEXT = bytes([*range(SPACE, ord("A")), *range(ord("Z") + 1, 0x7F), *range(0x80, 0xC0), *_LEADS])

# State 0 follows an ASCII character. The others are a lead byte with the number of bytes read
# since, so a state between characters still remembers the script.
STATES = 1 + 4 * len(_LEADS)

# Shares of the next character. Text is case-folded, and tends to stay in its script.
_AFTER_ASCII = {"letter": 0.69, "space": 0.18, "digit": 0.04, "mark": 0.03, "lead": 0.06}
_STAYS_IN_SCRIPT = 0.65


def automaton() -> tuple[NDArray[np.float32], NDArray[np.uint16]]:
    """Each state's chance of each byte, and the state that the byte leads to."""
    members = {
        "letter": list(string.ascii_lowercase.encode()),
        "space": [SPACE],
        "digit": list(string.digits.encode()),
        "mark": list(string.punctuation.encode()),
        "lead": list(_LEADS),
    }
    chances = np.zeros((STATES, 256), np.float32)
    targets = np.zeros((STATES, 256), np.uint16)
    for name, share in _AFTER_ASCII.items():
        chances[0, members[name]] = share / len(members[name])
    first_states = np.arange(1, STATES, 4)
    targets[:, _LEADS] = first_states
    for lead, first in zip(_LEADS, first_states, strict=True):
        complete = first + (1 if lead < 0xE0 else 2 if lead < 0xF0 else 3)
        chances[first:complete, _CONTINUATIONS] = 1 / 64
        targets[first:complete, _CONTINUATIONS] = np.arange(first + 1, complete + 1)[:, None]
        between = slice(complete, first + 4)
        chances[between] = (1 - _STAYS_IN_SCRIPT) * chances[0]
        chances[between, lead] += _STAYS_IN_SCRIPT / 2
        # A script often spans several lead bytes.
        near = [other for other in _LEADS if abs(other - lead) <= 5]
        chances[between, near] += _STAYS_IN_SCRIPT / 2 / len(near)
    return chances, targets
