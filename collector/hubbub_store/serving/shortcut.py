"""A short way to the one route that takes nearly all of a service's requests."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hubbub_store.serving.refusals import EXPECTED_ERRORS, refusal_for

Endpoint = Callable[[Request], Awaitable[Response]]


def add_shortcut(app: FastAPI, path: str, endpoint: Endpoint) -> None:
    """Hand each POST to `path` straight to its route's function.

    FastAPI's routing and dependency solving cost more than storing a report does.
    """
    app.add_middleware(_Shortcut, path=path, endpoint=endpoint)


class _Shortcut:
    def __init__(self, app: ASGIApp, path: str, endpoint: Endpoint) -> None:
        self._app = app
        self._path = path
        self._endpoint = endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self._path or scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await self._endpoint(request)
        except EXPECTED_ERRORS as error:
            response = await refusal_for(request, error)
        return await response(scope, receive, send)
