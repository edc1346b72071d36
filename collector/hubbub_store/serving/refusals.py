"""Every error leaves as a `Refusal` that names its cause, repeats no input, and is counted."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CollectorRegistry, Counter
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hubbub.errors import HubbubError
from hubbub.wire import Refusal
from hubbub_store.errors import StoreUnavailable

RETRY_SECONDS = 5


class Refused(Exception):
    def __init__(
        self,
        status: int,
        reason: str,
        detail: str,
        retry_after: int | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.reason = reason
        self.detail = detail
        self.headers = dict(headers or {})
        if retry_after is not None:
            self.headers["Retry-After"] = str(retry_after)


def overloaded() -> Refused:
    return Refused(503, "overloaded", "Too much work is waiting. Try again.", RETRY_SECONDS)


def refusal_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can refuse with these statuses."""
    return {status: {"model": Refusal} for status in statuses}


EXPECTED_ERRORS = (Refused, HubbubError, RequestValidationError, HTTPException, ClientDisconnect)


def answer_errors_with_refusals(app: FastAPI, registry: CollectorRegistry) -> None:
    app.state.refusals = Counter(
        "hubbub_refused", "Requests refused.", ["reason"], registry=registry
    )
    for kind in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, refusal_for)


async def refusal_for(request: Request, error: Exception) -> Response:
    refused = _as_refused(error)
    request.app.state.refusals.labels(refused.reason).inc()
    body = Refusal(reason=refused.reason, detail=refused.detail).to_json()
    return Response(body, refused.status, refused.headers, "application/json")


def _as_refused(error: Exception) -> Refused:
    match error:
        case Refused():
            return error
        case StoreUnavailable():
            detail = "The database is unavailable. Try again."
            return Refused(503, "store_unavailable", detail, RETRY_SECONDS)
        case HubbubError():
            return Refused(422, "bad_request", str(error))
        case RequestValidationError():
            first = error.errors()[0]
            # Past the parameter's own name, a location can hold keys that the sender wrote.
            where = first["loc"][0] if first["loc"][0] == "body" else first["loc"][:2][-1]
            return Refused(422, "bad_parameter", f"{where}: {first['msg']}.")
        case HTTPException():
            reason = HTTPStatus(error.status_code).name.lower()
            return Refused(error.status_code, reason, error.detail, headers=error.headers)
        case ClientDisconnect():
            return Refused(408, "disconnected", "The connection closed before the body ended.")
        case _:
            return Refused(500, "internal_error", "The server failed. Its log has the cause.")
