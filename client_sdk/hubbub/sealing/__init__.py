"""Reports sealed in one layer of HPKE for each shuffler, and an innermost for the collector."""

from hubbub.sealing.keyring import Keyring
from hubbub.sealing.layers import open_layer, require_sealing, seal, sealed_width, upload_for
from hubbub.sealing.messages import (
    BATCHES_PATH,
    SEALED_PATH,
    BatchPart,
    Labels,
    PartAcknowledgement,
    SealedEnvelope,
)

__all__ = [
    "BATCHES_PATH",
    "SEALED_PATH",
    "BatchPart",
    "Keyring",
    "Labels",
    "PartAcknowledgement",
    "SealedEnvelope",
    "open_layer",
    "require_sealing",
    "seal",
    "sealed_width",
    "upload_for",
]
