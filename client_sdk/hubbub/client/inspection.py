"""A look at a state folder from outside its app. It needs no plan, and changes nothing."""

from dataclasses import dataclass
from pathlib import Path

from hubbub.client import ledger, outbox
from hubbub.client.days import day_of
from hubbub.client.state import STATE_FILE, State
from hubbub.errors import HubbubError


@dataclass(frozen=True)
class Inspection:
    consent: bool
    budget: dict[str, ledger.Budget]
    queued: int
    dropped: dict[str, int]
    sent: list[outbox.Sent]


def inspect_state(folder: Path, now: float) -> Inspection:
    if not (folder / STATE_FILE).is_file():
        raise HubbubError(f"{folder} is no state folder: it has no {STATE_FILE}")
    state = State(folder)
    consent = state.consent_mark.exists()
    with state.reading() as db:
        budget = ledger.budgets(db, day_of(now), consent)
        return Inspection(consent, budget, outbox.queued(db), outbox.dropped(db), outbox.sent(db))
