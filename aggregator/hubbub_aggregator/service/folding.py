"""Turns pending reports into counters, exactly once."""

import logging
import time
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge

from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_store import Database, SketchKey, StoreUnavailable, backlog
from hubbub_store.backlog import Payload
from hubbub_store.definitions import KnownDefinitions

logger = logging.getLogger("hubbub")

# A fold rewrites a whole sketch however few reports it adds, so after a pass the worker rests for
# three times as long as it worked, within these bounds. After a longer pass it just goes on.
SHORTEST_REST = 0.25
LONGEST_REST = 2.0


class Folder:
    """Any number of these, in any number of processes, may work on one database."""

    def __init__(
        self, database: Database, known: KnownDefinitions, registry: CollectorRegistry
    ) -> None:
        self._database = database
        self._known = known
        self._pass: Iterator[tuple[SketchKey, list[Payload]]] | None = None
        self._pass_began = self._folded_up_to = self._rest_until = time.monotonic()
        self._rows_seen = 0
        self._wanted_up_to = 0.0

        self._folded = Counter("hubbub_folded_reports", "Folded by this worker.", registry=registry)
        lag = Gauge(
            "hubbub_fold_lag_seconds",
            "All that was acknowledged this long ago has been folded.",
            registry=registry,
        )
        lag.set_function(lambda: time.monotonic() - self._folded_up_to)

    def hurry(self) -> float:
        """Cut the rest short. Returns a moment to give to `has_reached`."""
        self._wanted_up_to = time.monotonic()
        return self._wanted_up_to

    def has_reached(self, moment: float) -> bool:
        """Whether all that was pending at that moment has been folded."""
        return self._folded_up_to >= moment

    def fold_all(self) -> None:
        """Fold what is pending now, without resting."""
        moment = self.hurry()
        while not self.has_reached(moment):
            self.step()

    def step(self) -> bool:
        """Fold one sketch's payloads, unless it is time to rest. Returns whether to call again."""
        now = time.monotonic()
        if self._pass is None:
            if now < self._rest_until and self.has_reached(self._wanted_up_to):
                return False
            self._pass, self._pass_began, self._rows_seen = backlog.waiting(self._database), now, 0
        # A pass that raises is dropped, and the next step starts another.
        current, self._pass = self._pass, None
        if work := next(current, None):
            self._rows_seen += len(work[1])
            self._fold_or_set_aside(*work)
            self._pass = current
            return True
        if self._rows_seen >= backlog.ROWS_A_PASS:
            return True
        self._folded_up_to = self._pass_began
        worked = time.monotonic() - self._pass_began
        if worked < LONGEST_REST:
            self._rest_until = now + min(max(3 * worked, SHORTEST_REST), LONGEST_REST)
        return False

    def _fold_or_set_aside(self, key: SketchKey, payloads: Sequence[Payload]) -> None:
        try:
            self._fold(key, payloads)
        except StoreUnavailable:
            raise
        except Exception as error:
            if len(payloads) > 1:
                half = len(payloads) // 2
                self._fold_or_set_aside(key, payloads[:half])
                self._fold_or_set_aside(key, payloads[half:])
            elif backlog.set_aside(self._database, payloads[0]):
                message = "Set aside %d reports of %s for %s, which cannot be folded: %r"
                logger.warning(message, payloads[0].reports, key.metric, key.day, error)

    def _fold(self, key: SketchKey, payloads: Sequence[Payload]) -> None:
        definition = self._known.require(key.metric, key.digest)
        randomizer = definition.randomizer
        if any(len(payload.data) != payload.reports * randomizer.width for payload in payloads):
            raise ValueError("the payload has the wrong length")
        reports = randomizer.split(b"".join(payload.data for payload in payloads))
        if not randomizer.well_formed(reports).all():
            raise ValueError("a report is out of range")
        counters = decoder_for(definition).fold(reports)

        def add_to(stored: bytes | None) -> bytes:
            return (Counters.from_bytes(stored) + counters if stored else counters).to_bytes()

        if backlog.commit_fold(self._database, key, payloads, add_to):
            self._folded.inc(len(reports))
