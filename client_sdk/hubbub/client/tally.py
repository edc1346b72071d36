"""How many events a slot has seen, stored so that the state folder does not show it.

Keeping the n-th event with probability 1/n across runs needs n: a first event must always
replace "nothing" and a thousandth almost never, so no state that hides activity could do it.
The tally is therefore masked with a key that is kept outside the state folder, in the user's
runtime folder, which backups skip and most Linux systems hold in memory. Every save draws a new
mask. Losing the key costs no privacy: counting starts again, so the next event wins the slot.
"""

import hashlib
import os
import struct
import warnings
from typing import NamedTuple, Self

import platformdirs

KEY_BYTES = 32
NONCE_BYTES = 16
# The zeros tell a tally masked with another key from a real one.
LAYOUT = struct.Struct(">Qd8s")
CHECK = bytes(8)


class Tally(NamedTuple):
    events: int = 0
    last_at: float = 0.0


class TallyKey:
    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def of_this_user(cls) -> Self:
        """The key that all of this user's processes share, else one for this process."""
        fresh = os.urandom(KEY_BYTES)
        try:
            # The folder's fallbacks announce themselves, and the host's stderr is not ours.
            with warnings.catch_warnings(action="ignore"):
                folder = platformdirs.user_runtime_path("hubbub", False, ensure_exists=True)
            path = folder / "tally.key"
            # Racing processes may each append a key. All of them then read the first.
            with open(path, "a+b", opener=_private) as file:
                if file.tell() < KEY_BYTES:
                    file.write(fresh)
                file.seek(0)
                return cls(file.read(KEY_BYTES))
        except (OSError, RuntimeError):
            return cls(fresh)

    def hide(self, tally: Tally) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._masked(LAYOUT.pack(*tally, CHECK), nonce)

    def reveal(self, hidden: bytes) -> Tally:
        plain = self._masked(hidden[NONCE_BYTES:], hidden[:NONCE_BYTES])
        events, last_at, check = LAYOUT.unpack(plain)
        return Tally(events, last_at) if check == CHECK else Tally()

    def _masked(self, text: bytes, nonce: bytes) -> bytes:
        mask = hashlib.blake2b(nonce, key=self._key, digest_size=LAYOUT.size).digest()
        return bytes(a ^ b for a, b in zip(text, mask, strict=True))


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
