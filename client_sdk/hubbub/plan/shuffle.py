"""The plan's shuffle table: whose keys reports are sealed to, and how large a crowd they await."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from hubbub.schema import Real, Section, Whole

PUBLIC_KEY_PREFIX = "x25519:"
# Each shuffler adds 48 bytes to a report, and a hop's delay.
MAX_SHUFFLERS = 8
# A batch is mixed in memory.
MAX_MIN_BATCH = 10_000_000


def _public_key(text: str) -> str:
    key = text.strip().lower()
    if not re.fullmatch(PUBLIC_KEY_PREFIX + "[0-9a-f]{64}", key):
        raise ValueError(
            f'should be the line that `hubbub keygen` prints: "{PUBLIC_KEY_PREFIX}" '
            "and 64 hex digits"
        )
    return key


PublicKey = Annotated[str, AfterValidator(_public_key)]
MinBatch = Annotated[Whole, Field(ge=2, le=MAX_MIN_BATCH)]


class Shuffle(Section):
    collector_key: PublicKey
    # In the order in which a report meets them.
    shuffler_keys: Annotated[tuple[PublicKey, ...], Field(min_length=1, max_length=MAX_SHUFFLERS)]
    min_batch: MinBatch = 1000
    # The delta at which estimates state their amplified epsilon.
    delta: Annotated[Real, Field(ge=1e-12, le=1e-2)] = 1e-6

    @model_validator(mode="after")
    def _no_key_serves_twice(self) -> Self:
        if len(set(self.route)) < len(self.route):
            raise ValueError(
                "a key is listed twice; each operator runs `hubbub keygen` for its own"
            )
        return self

    @property
    def route(self) -> tuple[str, ...]:
        """The key of each hop, ending with the collector's."""
        return (*self.shuffler_keys, self.collector_key)
