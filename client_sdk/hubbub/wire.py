"""What travels between devices, relays and the collector."""

import base64
import datetime
import secrets
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from hubbub.definition import DIGEST_LENGTH
from hubbub.schema import MAX_SEGMENTS, Name, SegmentValue

REPORTS_PATH = "/v1/reports"
# One request's body. It holds 90,000 of Apple's 130-byte reports, or 6 million projective ones.
MAX_ENVELOPE_BYTES = 16 << 20
# What is left for reports after base64 and the other fields.
MAX_PAYLOAD_BYTES = (MAX_ENVELOPE_BYTES - 8192) // 4 * 3

EnvelopeId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Digest = Annotated[str, Field(pattern=rf"^[0-9a-f]{{{DIGEST_LENGTH}}}$")]
# Written in the standard alphabet, which every language reads; pydantic's own is the URL-safe one.
Base64 = Annotated[
    bytes, PlainSerializer(lambda raw: base64.b64encode(raw).decode(), str, when_used="json")
]


class Message(BaseModel):
    """Strict JSON in which bytes are base64. Errors never quote the input."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        extra="forbid",
        hide_input_in_errors=True,
        val_json_bytes="base64",
        defer_build=True,
    )

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)

    @classmethod
    def from_json(cls, body: bytes | str) -> Self:
        """Raises pydantic's ValidationError. An unknown key appears in its `loc`: don't echo it."""
        return cls.model_validate_json(body)


class Envelope(Message):
    """Reports of one metric, day and segment. There is no field that could hold a raw value."""

    id: EnvelopeId = Field(description="Random. A retry repeats it, and is counted once.")
    metric: Name
    digest: Digest
    day: datetime.date = Field(description="The UTC day that the reports are about.")
    segment: dict[Name, SegmentValue] = Field(default={}, max_length=MAX_SEGMENTS)
    reports: Base64 = Field(description="Base64 of one or more fixed-width reports.")


class Acknowledgement(Message):
    """The body of a 2xx. It repeats the id, which a captive portal's 200 does not."""

    id: EnvelopeId
    status: Literal["accepted", "repeated"]


class Refusal(Message):
    """The body of every error. With a 4xx other than 408 and 429, a retry will not help."""

    reason: str
    detail: str


def new_id() -> str:
    return secrets.token_hex(16)
