"""Request bodies: capped while they stream, and parsed without being quoted."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from hubbub_store.serving.refusals import RETRY_SECONDS, Refused, overloaded

# Enough for the largest envelope at 10 Mbit/s, and for a single report on any network.
BODY_SECONDS = 60

Model = TypeVar("Model", bound=BaseModel)


class BodyBudget:
    """Bounds the bytes of large bodies that are being read or worked on, all together."""

    def __init__(self, total: int) -> None:
        self._left = total

    @contextmanager
    def reserved(self, request: Request, limit: int) -> Iterator[None]:
        """Enter it before reading, so that a refusal under overload costs no memory."""
        size = min(int(request.headers.get("content-length", limit)), limit)
        if size > self._left:
            raise overloaded()
        self._left -= size
        try:
            yield
        finally:
            self._left += size


async def read_body(request: Request, limit: int, advice: str = "") -> bytes:
    """The body, refused as soon as it is known to be longer than `limit` bytes."""
    chunks: list[bytes] = []
    received, more = 0, True
    declared = int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while max(declared, received) <= limit:
                if not more:
                    return b"".join(chunks)
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(message.get("body", b""))
                received += len(chunks[-1])
                more = message.get("more_body", False)
    except TimeoutError:
        detail = f"The body took more than {BODY_SECONDS} seconds to arrive."
        raise Refused(408, "too_slow", detail, RETRY_SECONDS) from None
    raise Refused(413, "too_large", f"The body is over {limit:,} bytes. {advice}".strip())


def parse(model: type[Model], body: bytes) -> Model:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
    if first["type"] == "extra_forbidden":
        detail = f"There is an unknown field. The fields are {', '.join(model.model_fields)}."
    elif first["type"] == "bytes_invalid_encoding":
        detail = f"{first['loc'][0]}: Input should be base64."
    else:
        # Only the top of a location is one of our names: deeper keys are the sender's text.
        where = first["loc"][0] if first["loc"] else "body"
        detail = f"{where}: {first['msg'].removeprefix('Value error, ')}."
    raise Refused(400, "malformed", detail)


def json_body_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its own body."""
    schema = model.model_json_schema()
    # A reference to a nested model would dangle in the OpenAPI document.
    nested = schema.pop("$defs", {})
    for field in schema["properties"].values():
        field |= nested.get(field.pop("$ref", "").rpartition("/")[2], {})
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}
