"""Passing batches on, until the next hop acknowledges them or their day closes."""

import logging
import time
from contextlib import suppress
from http import HTTPStatus

import httpx

from hubbub.errors import HubbubError
from hubbub.sealing import BATCHES_PATH, BatchPart, PartAcknowledgement
from hubbub.wire import Refusal
from hubbub_shuffler.settings import ShufflerSettings
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.mixing.fates import Fate
from hubbub_store.mixing.outgoing import list_batches, next_part, settle_part

logger = logging.getLogger("hubbub")

TIMEOUT = httpx.Timeout(30, connect=5)
# A batch's pause doubles with each failure in a row, up to this.
MAX_PAUSE_SECONDS = 60.0


class Forwarder:
    def __init__(self, database: Database, settings: ShufflerSettings, window: Window) -> None:
        self._database = database
        self._window = window
        self._first_pause = min(settings.interval, 1.0)
        self._http = _client(settings)
        # For each batch that failed: its last pause, and when that ends.
        self._paused: dict[str, tuple[float, float]] = {}
        self._turns: list[str] = []
        self._last_problem = ""

    def send_one_part(self) -> bool:
        """Batches take turns, so one that is refused holds up no other. True: call again."""
        if not self._turns:
            batches = list_batches(self._database)
            self._paused = {batch: self._paused.get(batch, (0, 0)) for batch in batches}
            self._turns = [batch for batch in batches if self._paused[batch][1] <= time.monotonic()]
        if not self._turns:
            return False
        part = next_part(self._database, self._turns.pop())
        if part is None:
            return True
        try:
            problem = self._send(part)
        except httpx.HTTPError as error:
            self._pause(part.batch, f"it gives no answer ({type(error).__name__}).")
            return False
        if problem:
            self._pause(part.batch, problem)
        else:
            self._paused[part.batch], self._last_problem = (0, 0), ""
        return True

    def close(self) -> None:
        self._http.close()

    def _send(self, part: BatchPart) -> str | None:
        """Settle the part, or say why it stays."""
        response = self._http.post(BATCHES_PATH, content=part.to_json())
        answer = _answer(response)
        if isinstance(answer, PartAcknowledgement) and answer.id == part.id:
            settle_part(self._database, part, Fate.FORWARDED, answer.unreadable)
            return None
        if not isinstance(answer, Refusal):
            return f"it answers {response.status_code}, and not as a Hubbub service does."
        # While the day is open any refusal can be mended, as by giving the collector a new plan.
        if response.status_code == HTTPStatus.UNPROCESSABLE_ENTITY and self._window.is_closed(
            part.labels.day
        ):
            settle_part(self._database, part, Fate.REFUSED)
            return None
        return f"it refuses them: {answer.detail!r:.300}"

    def _pause(self, batch: str, problem: str) -> None:
        pause = min(2 * self._paused[batch][0] or self._first_pause, MAX_PAUSE_SECONDS)
        self._paused[batch] = pause, time.monotonic() + pause
        if problem != self._last_problem:
            logger.warning("Batches are kept for the next hop, because %s", problem)
        self._last_problem = problem


def _answer(response: httpx.Response) -> PartAcknowledgement | Refusal | None:
    with suppress(ValueError):
        return (PartAcknowledgement if response.is_success else Refusal).from_json(response.content)
    return None


def _client(settings: ShufflerSettings) -> httpx.Client:
    try:
        url = httpx.URL(settings.forward_to)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise HubbubError("--forward-to must be a URL, such as https://collector.example.org.")
    if not settings.forward_token.strip() or not settings.forward_token.isprintable():
        raise HubbubError("--forward-token must be the next hop's relay token, on one line.")
    headers = {
        b"Authorization": f"Bearer {settings.forward_token.strip()}".encode(),
        b"Content-Type": b"application/json",
    }
    return httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT)
