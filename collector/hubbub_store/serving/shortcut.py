"""A short way to a route's function, for a method and URL that FastAPI has already read once.

Its routing and parameter parsing cost more than storing a report or serving a cached answer.
"""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hubbub_store.serving.refusals import EXPECTED_ERRORS, refusal_for

# Together, a few megabytes.
MAX_URLS = 1024
MAX_QUERY_BYTES = 2048

Endpoint = Callable[..., Awaitable[Response]]


def shortcut(endpoint: Endpoint) -> Endpoint:
    """For a route with no dependency, whose arguments are `request` and parts of the URL."""

    @wraps(endpoint)
    async def first_time(request: Request, **arguments: Any) -> Response:
        response = await endpoint(request, **arguments)
        known = request.app.state.shortcuts
        if len(request.scope["query_string"]) <= MAX_QUERY_BYTES:
            if len(known) >= MAX_URLS:
                known.clear()
            known[_url(request.scope)] = partial(endpoint, **arguments)
        return response

    return first_time


def take_shortcuts(app: FastAPI) -> None:
    """Middleware that is added after this still sees every request."""
    app.state.shortcuts = {}
    app.add_middleware(_Shortcuts, known=app.state.shortcuts)


class _Shortcuts:
    def __init__(self, app: ASGIApp, known: dict[object, Endpoint]) -> None:
        self._app = app
        self._known = known

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (endpoint := self._known.get(_url(scope))):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await endpoint(request)
        except EXPECTED_ERRORS as error:
            response = await refusal_for(request, error)
        return await response(scope, receive, send)


def _url(scope: Scope) -> object:
    return scope["method"], scope["path"], scope["query_string"]
