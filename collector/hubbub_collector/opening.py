"""Taking off one layer, as the collector and every shuffler do."""

import asyncio

from prometheus_client import CollectorRegistry, Counter

from hubbub.sealing import Keyring, SealedEnvelope, open_layer
from hubbub_store.serving import Refused

# Long enough for an operator to notice before the day closes, and no burden meanwhile.
UNKNOWN_KEY_RETRY_SECONDS = 60


class Opener:
    def __init__(self, keyring: Keyring, registry: CollectorRegistry) -> None:
        self._keyring = keyring
        # Counted by the caller, which alone knows whether an envelope is a repeat.
        self.unreadable = Counter("hubbub_unreadable_reports", "Left out.", registry=registry)

    async def open(self, envelope: SealedEnvelope) -> list[bytes]:
        key = self._keyring.find(envelope.labels.keys[0])
        if key is None:
            # Not final: the sender keeps its reports while the key or the route is put right.
            detail = "The reports are sealed to a key that this server does not hold."
            raise Refused(503, "unknown_key", detail, UNKNOWN_KEY_RETRY_SECONDS)
        if envelope.count == 1:
            # One layer opens faster than a thread wakes.
            return open_layer(envelope, key)
        return await asyncio.to_thread(open_layer, envelope, key)
