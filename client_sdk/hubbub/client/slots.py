"""A day's slots: drawn before any event, refilled by events, and sealed once."""

import json
import sqlite3
from collections.abc import Mapping

from hubbub.client import ledger, outbox, remembered
from hubbub.client.days import date_of, start_of
from hubbub.client.events import Sample, chance
from hubbub.client.state import Database
from hubbub.client.tally import Tallies, Tally
from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub.plan import Metric, Plan

# A day stays open this long past midnight, so that other processes can save their last events.
GRACE_SECONDS = 300

Samples = Mapping[str, Mapping[int, Sample]]


def sealing_time(day: int) -> float:
    return start_of(day + 1) + GRACE_SECONDS


class Slots:
    def __init__(self, plan: Plan, segment: Mapping[str, str]) -> None:
        self._segment = segment
        self._plan = plan
        self._entropy = Entropy.system()

    def draw(self, db: Database, account: ledger.Account, day: int) -> None:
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
            report, permanent = self._randomize(definition, None)
            slot = {
                "category": account.category,
                "day": day,
                "position": position,
                "metric": metric.name,
                "digest": definition.digest,
                "segment": json.dumps(self._plan.segment_for(metric, self._segment)),
                "shuffled": metric.shuffled,
                "epsilon": definition.epsilon_units,
                "delta": definition.randomizer.delta,
                "send_at": chance.uniform(sealing_time(day), start_of(day + 2)),
                "report": report,
                "permanent": permanent,
                "stamp": _new_stamp(),
            }
            places = ", ".join(f":{column}" for column in slot)
            db.execute(f"INSERT INTO slots ({', '.join(slot)}) VALUES ({places})", slot)

    def _randomize(self, definition: Definition, value: object) -> tuple[bytes, bytes | None]:
        """A report, and the permanent response behind it if the metric remembers."""
        if (rappor := remembered.randomizer_of(definition)) is None:
            return definition.randomizer.report(value, self._entropy), None
        permanent = rappor.permanent_step.report(value, self._entropy)
        return rappor.report_from(permanent, self._entropy), permanent

    def _definition(self, slot: sqlite3.Row) -> Definition | None:
        """None for a slot that was drawn under another plan."""
        metric = self._plan.metrics.get(slot["metric"])
        known = metric.definitions.values() if metric else ()
        return next((each for each in known if each.digest == slot["digest"]), None)

    def fill(self, db: Database, samples: Samples, tallies: Tallies) -> None:
        """Let events into the open slots. With or without any, the state gets the same writes."""
        for slot in db.execute("SELECT rowid, * FROM slots").fetchall():
            if (definition := self._definition(slot)) is None:
                continue
            metric = self._plan.metrics[slot["metric"]]
            sample = samples[metric.name].get(slot["day"], Sample())
            before = tallies.get(slot["stamp"], Tally())
            value = _newcomer(metric, sample, before, slot["position"])
            fresh = self._randomize(definition, value)
            stamp = _new_stamp()
            tallies[stamp] = Tally(
                before.events + sample.count, max(before.last_at, sample.last_at)
            )
            content = (slot["report"], slot["permanent"]) if value is None else fresh
            db.execute(
                "UPDATE slots SET report = ?, permanent = ?, stamp = ? WHERE rowid = ?",
                (*content, stamp, slot["rowid"]),
            )

    def seal(self, db: Database, category: str, day: int) -> None:
        """Debit the ledger and fill the outbox. The caller's transaction makes the two one step."""
        slots = db.execute("SELECT * FROM slots WHERE category = ? AND day = ?", (category, day))
        epsilon, delta = 0, 0.0
        for slot in slots.fetchall():
            metric = self._plan.metrics.get(slot["metric"])
            shuffled = metric is not None and metric.shuffled
            if slot["shuffled"] and not shuffled:
                # It was promised a shuffler, and this plan has none for it.
                outbox.count_dropped(db, "plan_changed", 1)
                continue
            report = self._repeated(db, slot)
            if report is None:
                report = slot["report"]
                epsilon, delta = epsilon + slot["epsilon"], delta + slot["delta"]
                if slot["permanent"]:
                    remembered.keep(db, slot["metric"], slot["digest"], day, slot["permanent"])
            self._post(db, slot, report, shuffled)
        ledger.debit(db, category, day, epsilon, delta)
        discard(db, category, day)

    def _repeated(self, db: Database, slot: sqlite3.Row) -> bytes | None:
        """A report from a permanent response that is already paid for, if one still serves."""
        definition = self._definition(slot)
        if definition is None or (rappor := remembered.randomizer_of(definition)) is None:
            return None
        category = self._plan.categories[self._plan.metrics[slot["metric"]].category]
        recent = range(slot["day"] - category.remember_days + 1, slot["day"] + 1)
        known = remembered.recall(db, slot["metric"], slot["digest"], recent)
        return rappor.report_from(known, self._entropy) if known else None

    def _post(self, db: Database, slot: sqlite3.Row, report: bytes, shuffled: bool) -> None:
        # Most runs of a short-lived program seal nothing, and need not load this.
        from hubbub.wire import REPORTS_PATH, Envelope, new_id

        envelope = Envelope(
            id=new_id(),
            metric=slot["metric"],
            digest=slot["digest"],
            day=date_of(slot["day"]),
            segment=json.loads(slot["segment"]),
            reports=report,
        )
        if shuffled:
            from hubbub.sealing import upload_for

            request = outbox.Request(envelope.id, True, *upload_for(self._plan, envelope))
        else:
            request = outbox.Request(envelope.id, False, REPORTS_PATH, envelope.to_json())
        outbox.enqueue(db, request, envelope, slot["day"], slot["send_at"])


def _newcomer(metric: Metric, sample: Sample, before: Tally, position: int) -> object:
    """The event that takes the slot, if one does. m new events after n win with m/(n + m)."""
    if sample.count == 0:
        return None
    if metric.keep == "last":
        return sample.last if sample.last_at >= before.last_at else None
    wins = chance.randrange(before.events + sample.count) < sample.count
    return sample.draws[position % len(sample.draws)] if wins else None


def join_round(db: Database, metric: str, day: int, label: str) -> None:
    """Name the model that the day's updates are for. It may arrive after the day has opened."""
    from hubbub.plan.rounds import ROUND_SEGMENT

    db.execute(
        "UPDATE slots SET segment = json_set(segment, :path, :label)"
        " WHERE metric = :metric AND day = :day AND json_extract(segment, :path) != :label",
        {"path": f"$.{ROUND_SEGMENT}", "label": label, "metric": metric, "day": day},
    )


def discard(db: Database, category: str, day: int) -> None:
    db.execute("DELETE FROM slots WHERE category = ? AND day = ?", (category, day))


def stamps(db: Database) -> set[str]:
    return {row["stamp"] for row in db.execute("SELECT stamp FROM slots")}


def _new_stamp() -> str:
    return chance.randbytes(8).hex()


def metrics_of_day(db: Database, day: int) -> set[str]:
    query = "SELECT metric FROM slots WHERE day = ?"
    return {row["metric"] for row in db.execute(query, (day,))}


def cost(db: Database, category: str, day: int) -> int:
    query = "SELECT ifnull(sum(epsilon), 0) FROM slots WHERE category = ? AND day = ?"
    units: int = db.execute(query, (category, day)).fetchone()[0]
    return units
