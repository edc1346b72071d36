"""Shared secrets in the Authorization header."""

import base64
import hmac

from fastapi import Request

from hubbub_store.serving.refusals import Refused


def has_token(request: Request, token: str | None) -> bool:
    """Whether the request presents `token`. Presenting anything else is refused."""
    header = request.headers.get("authorization")
    if header is None:
        return False
    if not token:
        raise Refused(401, "wrong_token", "This service was started without a token.")
    if not presents(header, token):
        raise Refused(401, "wrong_token", "The token is not the one that this service was given.")
    return True


def presents(header: str, token: str) -> bool:
    """Whether an Authorization header holds `token`, as a bearer token or a browser's password."""
    scheme, _, credentials = header.partition(" ")
    offered = credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            offered = base64.b64decode(offered).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    # A token that was read from a file often ends in a newline, which no header can.
    return bool(offered) and hmac.compare_digest(offered, token.strip().encode())
