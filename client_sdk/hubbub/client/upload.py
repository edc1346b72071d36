"""One request and what its answer means. Imported at the first upload: httpx is slow to load."""

import time
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime

import httpx

from hubbub.client.outbox import Request, Verdict
from hubbub.wire import Acknowledgement, Refusal

# Acknowledgements and refusals are a line long; a captive portal's page need not be read.
MAX_ANSWER_BYTES = 16_384
# Statuses that condemn the report itself. Others may be a proxy's, or a server's being set up.
PERMANENT_STATUSES = frozenset({400, 409, 410, 413, 415, 422})
# The same on every device. Closing keeps two reports from sharing a connection.
HEADERS = {"Content-Type": "application/json", "User-Agent": "hubbub", "Connection": "close"}


class Uploader:
    def __init__(self, transport: httpx.BaseTransport | None) -> None:
        # Never closed: it keeps no connection open, and an injected transport is its owner's.
        limits = httpx.Limits(max_keepalive_connections=0)
        self._http = httpx.Client(transport=transport, limits=limits)

    def send(self, base_url: str, request: Request, timeout: float, now: float) -> Verdict:
        url = base_url + request.path
        try:
            response, answer = self._exchange(url, request.body, MAX_ANSWER_BYTES, timeout)
        except (httpx.HTTPError, OSError) as error:
            connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            problem = f"No answer from {httpx.URL(url).host}: {type(error).__name__}."
            return Verdict("unconfirmed", problem, connected=connected)
        return _judge(request, response, answer, now)

    def fetch(self, url: str, limit: int, timeout: float) -> bytes | None:
        try:
            response, answer = self._exchange(url, None, limit, timeout)
        except (httpx.HTTPError, OSError):
            return None
        return answer if response.is_success else None

    def _exchange(
        self, url: str, body: bytes | None, limit: int, timeout: float
    ) -> tuple[httpx.Response, bytes]:
        # A request built by hand gets none of the client's cookies or default headers.
        request = httpx.Request(
            "GET" if body is None else "POST",
            url,
            headers=HEADERS,
            content=body,
            extensions={"timeout": httpx.Timeout(timeout).as_dict()},
        )
        deadline = time.monotonic() + timeout
        try:
            with closing(self._http.send(request, stream=True)) as response:
                return response, _read(response, limit, deadline)
        finally:
            self._http.cookies.clear()


def _read(response: httpx.Response, limit: int, deadline: float) -> bytes:
    # No compression was offered, and unpacking it would let a server fill the host's memory.
    response.headers.pop("Content-Encoding", None)
    answer = bytearray()
    for chunk in response.iter_bytes():
        answer += chunk
        if len(answer) > limit or time.monotonic() > deadline:
            break
    return bytes(answer)


def _judge(request: Request, response: httpx.Response, answer: bytes, now: float) -> Verdict:
    with suppress(ValueError):
        if response.is_success and Acknowledgement.from_json(answer).id == request.id:
            return Verdict("accepted")
        if response.status_code in PERMANENT_STATUSES:
            reason = Refusal.from_json(answer).reason
            return Verdict("refused", f"The server refused a report: {reason!r:.80}.")
    problem = f"The server answered {response.status_code} with no acknowledgement."
    return Verdict("unconfirmed", problem, _retry_after(response.headers, now))


def _retry_after(headers: httpx.Headers, now: float) -> float:
    text = headers.get("Retry-After", "")
    try:
        seconds = float(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - now
    except (ValueError, OverflowError):
        return 0.0
    return max(seconds, 0.0)
