"""What an app embeds."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from hubbub.client import arguments, ledger, outbox
from hubbub.client.courier import SHORTEST_SECONDS, Courier
from hubbub.client.days import day_of
from hubbub.client.device import Device
from hubbub.client.state import Database
from hubbub.client.worker import LONGEST_PAUSE_SECONDS, ExitHook, Worker, follow_forks
from hubbub.errors import HubbubError
from hubbub.plan import Plan, load_plan

if TYPE_CHECKING:
    import httpx

# How long close(), and so the host's exit, waits for due reports to be acknowledged.
CLOSE_SECONDS = 1.0

Result = TypeVar("Result")

logger = logging.getLogger("hubbub")
logger.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Diagnostics:
    """Counts of events are this process's alone: on disk they would show activity."""

    queued: int
    # Sealed reports that never arrived, by reason.
    dropped: dict[str, int]
    # Events with an invalid value, by metric, and events for a metric that the plan lacks.
    invalid: dict[str, int]
    unknown: int
    problem: str | None


class Client:
    """Randomizes events on this device, within the plan's budgets, and uploads the reports.

    A wrong plan or argument raises ``HubbubError``. No event, disk or network fault ever raises:
    see ``diagnostics``. ``consent`` and ``tiers`` are remembered, so leave them out to keep the
    person's last choice. With ``background=False`` there is no thread and no exit hook, and the
    host calls ``tick`` and ``close``.
    """

    def __init__(
        self,
        plan: Plan | str | PathLike[str],
        url: str,
        *,
        state_dir: str | PathLike[str] | None = None,
        consent: bool | None = None,
        segment: Mapping[str, str] | None = None,
        tiers: Mapping[str, float | None] | None = None,
        shuffler_url: str | None = None,
        background: bool = True,
        clock: Callable[[], float] = time.time,
        transport: "httpx.BaseTransport | None" = None,
    ) -> None:
        self.plan = plan = plan if isinstance(plan, Plan) else load_plan(plan)
        urls = arguments.server_urls(plan, url, shuffler_url)
        labels = arguments.checked_segment(plan, segment or {})
        self._clock = clock
        folder = arguments.default_state_dir(plan.name) if state_dir is None else Path(state_dir)
        self._device = device = Device(plan, folder.expanduser(), labels, self._rounds)
        self._courier = Courier(device, urls, clock, transport)
        self._inlets = {
            name: (metric.kind.canonical, device.reservoirs[name].add)
            for name, metric in plan.metrics.items()
        }
        for canonical, _ in self._inlets.values():
            # A kind may read its dictionary at first use, and `record` must not wait for a disk.
            canonical("")
        self._invalid = dict.fromkeys(plan.metrics, 0)
        self._unknown = 0
        self._problem: str | None = None
        self._usable = False
        self._closed = False
        self._worker: Worker | None = None
        self._exit_hook: ExitHook | None = None
        for category, tier in (tiers or {}).items():
            device.choose_tier(category, arguments.tier_units(plan, category, tier))
        if consent is not None:
            device.choose_consent(arguments.checked_consent(consent))
        follow_forks(self, Client._locks, Client._renew_after_fork)
        self._save()
        if background:
            self._exit_hook = ExitHook(self.close)
            if worker := self._start_worker():
                worker.submit(self._upload_on_time)

    def record(self, metric: str, value: object) -> None:
        """Note an event, in memory. Safe from any thread, signal handler or finaliser."""
        if self._closed or not self._device.consent:
            return
        try:
            canonical, add = self._inlets[metric]
        except Exception:
            self._unknown += 1
            return
        try:
            if (event := canonical(value)) is not None:
                add(self._clock(), event)
                return
            if self.plan.metrics[metric].kind.ignores(value):
                return
        except Exception:
            # The value's own methods may raise anything, and may quote it.
            pass
        self._invalid[metric] += 1

    def has_slot(self, metric: str) -> bool:
        """Whether events of this metric can be reported today. No event affects the answer."""
        return self._device.consent and metric in self._device.fillable

    def tick(self) -> None:
        """What the timer does: save events, turn the day, and upload what is due."""
        if self._save():
            self._upload_on_time()

    def close_day(self) -> bool:
        """Seal today now and make every queued report due. Later events today are dropped.

        False if the state could not be written, in which case the day stays open.
        """
        return self._save(close_today=True)

    def flush(self, timeout: float = 5.0) -> bool:
        """Save events and try every due report once. True when nothing due is left."""
        deadline = time.monotonic() + arguments.checked_timeout(timeout)
        if not self._save():
            return False
        upload = partial(self._upload, deadline, impatient=True)
        if worker := self._worker:
            return worker.ask(upload, max(deadline - time.monotonic(), SHORTEST_SECONDS))
        return upload()

    def close(self, timeout: float = CLOSE_SECONDS) -> None:
        """Save events, give due reports ``timeout`` seconds, and stop. Runs by itself at exit."""
        deadline = time.monotonic() + arguments.checked_timeout(timeout)
        if self._closed:
            return
        self._closed = True
        self._courier.closing_at = deadline
        if self._exit_hook:
            self._exit_hook.cancel()
        self._save()
        upload = partial(self._deliver, deadline, impatient=False)
        worker, self._worker = self._worker, None
        if worker:
            worker.submit(upload)
            worker.stop(max(deadline - time.monotonic(), 0))
        else:
            upload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def state_dir(self) -> Path:
        return self._device.state.folder

    @property
    def consent(self) -> bool:
        return self._device.consent

    def set_consent(self, consent: bool) -> bool:
        """Opting out clears slots and outbox at once. False if storing it must be retried."""
        self._device.choose_consent(arguments.checked_consent(consent))
        return self._save()

    def set_tier(self, category: str, daily_epsilon: float | None) -> bool:
        """Choose one of the category's tiers, or None for its default. Returns as `set_consent`."""
        self._device.choose_tier(category, arguments.tier_units(self.plan, category, daily_epsilon))
        return self._save()

    def budget(self) -> dict[str, ledger.Budget]:
        """Spent and left by category: today, over 90 days, and ever."""
        lost = {name: ledger.unavailable(each) for name, each in self.plan.categories.items()}
        if not self._usable:
            return lost
        return self._read(lambda db: ledger.budgets(db, day_of(self._clock()), self.consent), lost)

    def sent(self) -> list[outbox.Sent]:
        """Exactly what has left this device, oldest first."""
        return self._read(outbox.sent, [])

    def diagnostics(self) -> Diagnostics:
        nothing: dict[str, int] = {}
        queued, dropped = self._read(
            lambda db: (outbox.queued(db), outbox.dropped(db)), (0, nothing)
        )
        invalid = {name: count for name, count in self._invalid.items() if count}
        problem = self._problem or self._courier.problem
        return Diagnostics(queued, dropped, invalid, self._unknown, problem)

    def _save(self, close_today: bool = False) -> bool:
        def advance() -> bool:
            self._device.advance(self._clock(), close_today)
            return True

        self._usable = self._guarded(advance, False)
        if self._usable:
            self._problem = None
        return self._usable

    def _read(self, query: Callable[[Database], Result], fallback: Result) -> Result:
        def read() -> Result:
            with self._device.state.reading() as db:
                return query(db)

        return self._guarded(read, fallback)

    def _upload_on_time(self) -> None:
        self._upload(time.monotonic() + LONGEST_PAUSE_SECONDS, impatient=False)

    def _upload(self, deadline: float, impatient: bool) -> bool:
        done = self._deliver(deadline, impatient)
        if self._guarded(self._device.may_upload, False) and not self._closed:
            self._guarded(partial(self._download, deadline), None)
        return done

    def _deliver(self, deadline: float, impatient: bool) -> bool:
        return self._guarded(partial(self._courier.deliver, deadline, impatient), False)

    def _rounds(self, day: int) -> Mapping[str, str]:
        """For `LearningClient`: the round that each metric joins today, once it is known."""
        return {}

    def _download(self, deadline: float) -> None:
        """For `LearningClient`: runs after every upload, and only with consent."""

    def _guarded(self, work: Callable[[], Result], fallback: Result) -> Result:
        try:
            return work()
        except Exception as error:
            self._failed(error)
            return fallback

    def _failed(self, error: Exception) -> None:
        # Another library's message or traceback might quote an event.
        problem = str(error) if isinstance(error, HubbubError) else type(error).__name__
        if problem != self._problem:
            self._problem = problem
            logger.warning("Telemetry is held back: %s", problem)

    def _start_worker(self) -> Worker | None:
        self._worker = self._guarded(lambda: Worker(self.tick, self._seconds_until_due), None)
        return self._worker

    def _seconds_until_due(self) -> float:
        due = self._courier.next_attempt_at
        return math.inf if due is None else self._guarded(lambda: due - self._clock(), math.inf)

    def _locks(self) -> list[threading.Lock]:
        return [self._courier.loading, self._device.state.lock]

    def _renew_after_fork(self) -> None:
        self._device.renew()
        self._courier.renew()
        if self._exit_hook and not self._closed:
            self._exit_hook.renew_after_fork()
            # Not left to the first event: whether a child reports must not depend on its events.
            self._start_worker()
