"""What travels from a device to a shuffler, and from a shuffler to the next hop."""

import datetime
import json
from typing import Annotated, Self

from pydantic import Field, model_validator

from hubbub.plan.shuffle import MAX_SHUFFLERS, PUBLIC_KEY_PREFIX, MinBatch
from hubbub.schema import MAX_SEGMENTS, Name, SegmentValue
from hubbub.wire import Acknowledgement, Base64, Digest, EnvelopeId, Message

SEALED_PATH = "/v1/sealed"
BATCHES_PATH = "/v1/batches"
# An X25519 public key and an AES-GCM tag.
LAYER_BYTES = 48
MAX_BATCH_SIZE = (1 << 31) - 1

KeyId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Count = Annotated[int, Field(ge=0, le=MAX_BATCH_SIZE)]


def key_id(public_key: str) -> str:
    return public_key.removeprefix(PUBLIC_KEY_PREFIX)[:16]


class Labels(Message):
    """All that a hop can see of a report. Only reports with equal labels hide one another."""

    metric: Name
    digest: Digest
    day: datetime.date
    segment: dict[Name, SegmentValue] = Field(default={}, max_length=MAX_SEGMENTS)
    min_batch: MinBatch = Field(description="The crowd that the device's own plan promised.")
    keys: list[KeyId] = Field(
        min_length=1,
        max_length=MAX_SHUFFLERS + 1,
        description="The key of each remaining layer, outermost first.",
    )

    def canonical(self) -> bytes:
        return json.dumps(
            self.model_dump(mode="json"), sort_keys=True, separators=(",", ":")
        ).encode()

    def peeled(self) -> Self:
        """The labels that the next hop sees."""
        return self.model_copy(update={"keys": self.keys[1:]})


class SealedEnvelope(Message):
    """Sealed reports that share their labels. A device sends one at a time."""

    id: EnvelopeId = Field(description="Random. A retry repeats it, and is counted once.")
    labels: Labels
    width: int = Field(gt=0, description="The bytes in each sealed report.")
    sealed: Base64 = Field(min_length=1, description="Base64 of one or more sealed reports.")

    @model_validator(mode="after")
    def _holds_whole_reports(self) -> Self:
        if len(self.sealed) % self.width or self.width <= LAYER_BYTES * len(self.labels.keys):
            raise ValueError("`sealed` must hold whole reports of `width`, with a layer a key")
        return self

    @property
    def count(self) -> int:
        return len(self.sealed) // self.width


class BatchPart(SealedEnvelope):
    """A slice of a batch that was permuted as a whole."""

    batch: EnvelopeId = Field(description="Random, and the same in every part of the batch.")
    batch_size: Count
    unreadable_before: Count = Field(description="What the earlier parts' answers added up to.")

    @model_validator(mode="after")
    def _fits_its_batch(self) -> Self:
        if self.unreadable_before + self.count > self.batch_size:
            raise ValueError("the part holds more than `batch_size` leaves room for")
        return self


class PartAcknowledgement(Acknowledgement):
    unreadable: Count = Field(description="Reports of this part that the collector left out.")
