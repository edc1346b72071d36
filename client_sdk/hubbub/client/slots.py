"""A day's slots: drawn before any event, refilled by events, and sealed once."""

import json
import sqlite3
from collections.abc import Mapping

from hubbub.client import ledger, outbox, remembered
from hubbub.client.days import date_of, start_of
from hubbub.client.events import Sample, chance
from hubbub.client.state import Database
from hubbub.client.tally import Tally, TallyKey
from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub.plan import Metric, Plan
from hubbub.wire import REPORTS_PATH, Envelope, new_id

# A day stays open this long past midnight, so that other processes can save their last events.
GRACE_SECONDS = 300

Samples = Mapping[str, Mapping[int, Sample]]


def sealing_time(day: int) -> float:
    return start_of(day + 1) + GRACE_SECONDS


class Slots:
    def __init__(self, plan: Plan, key: TallyKey) -> None:
        self._plan = plan
        self._key = key
        self._entropy = Entropy.system()

    def draw(
        self, db: Database, account: ledger.Account, day: int, labels: Mapping[str, str]
    ) -> None:
        """Give each slot its metric, its send time and a randomized "nothing"."""
        category = self._plan.categories[account.category]
        daily = category.daily_within(account.tier)
        if daily is None:
            return
        metrics = self._plan.metrics_of(account.category)
        weights = [metric.weight for metric in metrics]
        for position, metric in enumerate(
            chance.choices(metrics, weights, k=category.reports_per_day)
        ):
            definition = metric.definitions[daily]
            slot = {
                "category": account.category,
                "day": day,
                "position": position,
                "metric": metric.name,
                "digest": definition.digest,
                "segment": json.dumps(self._plan.segment_for(metric, labels)),
                "shuffled": metric.shuffled,
                "send_at": chance.uniform(sealing_time(day), start_of(day + 2)),
                **self._first_content(db, metric, definition, day),
            }
            places = ", ".join(f":{column}" for column in slot)
            db.execute(f"INSERT INTO slots ({', '.join(slot)}) VALUES ({places})", slot)

    def _first_content(
        self, db: Database, metric: Metric, definition: Definition, day: int
    ) -> dict[str, object]:
        recent = range(day - self._plan.categories[metric.category].remember_days + 1, day)
        if known := remembered.recall(db, metric.name, definition.digest, recent):
            report = remembered.report_of(definition, known, self._entropy)
            return {"epsilon": 0, "delta": 0, "report": report}
        report, permanent = self._randomize(definition, None)
        return {
            "epsilon": definition.epsilon_units,
            "delta": definition.randomizer.delta,
            "report": report,
            "permanent": permanent,
            "tally": self._key.hide(Tally()),
        }

    def _randomize(self, definition: Definition, value: object) -> tuple[bytes, bytes | None]:
        if not remembered.remembers(definition):
            return definition.randomizer.report(value, self._entropy), None
        permanent = remembered.permanent_response(definition, value, self._entropy)
        return remembered.report_of(definition, permanent, self._entropy), permanent

    def fill(self, db: Database, samples: Samples) -> None:
        """Let events into the open slots. With or without any, the work and writes are the same."""
        for slot in db.execute("SELECT rowid, * FROM slots WHERE tally IS NOT NULL").fetchall():
            metric = self._plan.metrics.get(slot["metric"])
            known = metric.definitions.values() if metric else ()
            definition = next((each for each in known if each.digest == slot["digest"]), None)
            if metric is None or definition is None:
                # Drawn under another plan, whose processes alone can fill it.
                continue
            sample = samples[metric.name].get(slot["day"], Sample())
            before = self._key.reveal(slot["tally"])
            value = _newcomer(metric, sample, before, slot["position"])
            fresh = self._randomize(definition, value)
            after = Tally(before.events + sample.count, max(before.last_at, sample.last_at))
            content = (slot["report"], slot["permanent"]) if value is None else fresh
            db.execute(
                "UPDATE slots SET report = ?, permanent = ?, tally = ? WHERE rowid = ?",
                (*content, self._key.hide(after), slot["rowid"]),
            )

    def seal(self, db: Database, category: str, day: int) -> None:
        """Debit the ledger and fill the outbox. The caller's transaction makes the two one step."""
        slots = db.execute("SELECT * FROM slots WHERE category = ? AND day = ?", (category, day))
        sealed = [slot for slot in slots.fetchall() if self._post(db, slot)]
        for slot in sealed:
            if slot["permanent"]:
                remembered.keep(db, slot["metric"], slot["digest"], day, slot["permanent"])
        epsilon = sum(slot["epsilon"] for slot in sealed)
        ledger.debit(db, category, day, epsilon, sum(slot["delta"] for slot in sealed))
        discard(db, category, day)

    def _post(self, db: Database, slot: sqlite3.Row) -> bool:
        envelope = Envelope(
            id=new_id(),
            metric=slot["metric"],
            digest=slot["digest"],
            day=date_of(slot["day"]),
            segment=json.loads(slot["segment"]),
            reports=slot["report"],
        )
        metric = self._plan.metrics.get(envelope.metric)
        if metric and metric.shuffled:
            from hubbub.sealing import upload_for

            request = outbox.Request(envelope.id, True, *upload_for(self._plan, envelope))
        elif slot["shuffled"]:
            # It was promised a shuffler, and this plan has none for it.
            outbox.count_dropped(db, "plan_changed", 1)
            return False
        else:
            request = outbox.Request(envelope.id, False, REPORTS_PATH, envelope.to_json())
        outbox.enqueue(db, request, envelope, slot["day"], slot["send_at"])
        return True


def _newcomer(metric: Metric, sample: Sample, before: Tally, position: int) -> object:
    """The event that takes the slot, if one does. m new events after n win with m/(n + m)."""
    if sample.count == 0:
        return None
    if metric.keep == "last":
        return sample.last if sample.last_at >= before.last_at else None
    wins = chance.randrange(before.events + sample.count) < sample.count
    return sample.draws[position % len(sample.draws)] if wins else None


def discard(db: Database, category: str, day: int) -> None:
    db.execute("DELETE FROM slots WHERE category = ? AND day = ?", (category, day))


def fillable_metrics(db: Database, day: int) -> set[str]:
    query = "SELECT metric FROM slots WHERE day = ? AND tally IS NOT NULL"
    return {row["metric"] for row in db.execute(query, (day,))}


def cost(db: Database, category: str, day: int) -> int:
    query = "SELECT ifnull(sum(epsilon), 0) FROM slots WHERE category = ? AND day = ?"
    units: int = db.execute(query, (category, day)).fetchone()[0]
    return units
