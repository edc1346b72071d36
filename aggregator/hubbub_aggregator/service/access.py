"""Who may read from the aggregator."""

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from hubbub_store.serving import Refused, is_loopback
from hubbub_store.serving.refusals import refusal_for
from hubbub_store.serving.tokens import presents

_OPEN_PATHS = ("/healthz", "/readyz")
# Basic makes a browser ask for the token, so that the dashboard needs no login page.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Hubbub: any name, and the read token"'}


class ReadGuard:
    """Middleware, so that no route can be added unguarded."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in _OPEN_PATHS:
            request = Request(scope)
            if refused := self._refusal(request):
                response = await refusal_for(request, refused)
                await response(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _refusal(self, request: Request) -> Refused | None:
        if self._token:
            if presents(request.headers.get("authorization", ""), self._token):
                return None
            detail = "Send the read token, as `Authorization: Bearer ...`."
            return Refused(401, "read_token_required", detail, headers=_CHALLENGE)
        # Listening on loopback is not enough: a proxy can pass on the world's requests, and a web
        # page can point its own host name at 127.0.0.1.
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if is_loopback(name) and is_loopback(request.client.host if request.client else ""):
            return None
        detail = "With no read token and no --public, the aggregator answers only as localhost."
        return Refused(403, "not_local", detail)
