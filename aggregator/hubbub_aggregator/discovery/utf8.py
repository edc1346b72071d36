"""UTF-8 as an automaton, with a guess at the next byte that knows no language."""

import string

import numpy as np
from numpy.typing import NDArray

SPACE = ord(" ")
_LEADS = range(0xC2, 0xF5)
_CONTINUATIONS = range(0x80, 0xC0)
# The bytes of case-folded text.
ANY_TEXT = bytes([*range(SPACE, ord("A")), *range(ord("Z") + 1, 0x7F), *_CONTINUATIONS, *_LEADS])

# Shares of the next character. Text is case-folded, and tends to stay in its script.
_AFTER_ASCII = {
    string.ascii_lowercase.encode(): 0.67,
    b" ": 0.18,
    string.digits.encode(): 0.04,
    string.punctuation.encode(): 0.05,
    bytes(_LEADS): 0.06,
}
_STAYS_IN_SCRIPT = 0.8
# Behind each of these lie many alphabets, Thai and Georgian among them. The second byte says which.
_SHARED_LEADS = (0xE0, 0xE1)


def _length(lead: int) -> int:
    return 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


# A state is a script, named by the first bytes of its characters, and how many bytes of a
# character have been read. So a state between characters still remembers the last one's script.
_SCRIPTS = [
    *((lead,) for lead in _LEADS),
    *((lead, second) for lead in _SHARED_LEADS for second in _CONTINUATIONS),
]
_AFTER_ASCII_STATE: tuple[tuple[int, ...], int] = ((), 0)
_KEYS = [_AFTER_ASCII_STATE, *((s, read) for s in _SCRIPTS for read in range(_length(s[0])))]
_NUMBERS = {key: number for number, key in enumerate(_KEYS)}
STATES = len(_KEYS)


def automaton() -> tuple[NDArray[np.float32], NDArray[np.uint16]]:
    """Each state's chance of each byte, and the state that the byte leads to."""
    chances = np.zeros((STATES, 256), np.float32)
    targets = np.zeros((STATES, 256), np.uint16)
    for members, share in _AFTER_ASCII.items():
        chances[0, list(members)] = share / len(members)
    targets[:, _LEADS] = [_NUMBERS[(lead,), 1] for lead in _LEADS]
    for state, (script, read) in enumerate(_KEYS[1:], 1):
        lead = script[0]
        if not read:
            chances[state] = chances[0]
            # A script often spans several lead bytes.
            near = [other for other in _LEADS if abs(other - lead) <= 5]
            _favour(chances[state], [lead] * len(near) + near if len(script) == 1 else [lead])
            targets[state, lead] = _NUMBERS[script, 1]
            continue
        chances[state, _CONTINUATIONS] = 1 / len(_CONTINUATIONS)
        targets[state, _CONTINUATIONS] = _NUMBERS[script, (read + 1) % _length(lead)]
        if read == 1 and lead in _SHARED_LEADS:
            targets[state, _CONTINUATIONS] = [_NUMBERS[(lead, byte), 2] for byte in _CONTINUATIONS]
            if len(script) == 2:
                _favour(chances[state], [script[1], script[1], script[1] ^ 1])
    return chances, targets


def _favour(chances: NDArray[np.float32], same_script: list[int]) -> None:
    chances *= 1 - _STAYS_IN_SCRIPT
    np.add.at(chances, same_script, _STAYS_IN_SCRIPT / len(same_script))
