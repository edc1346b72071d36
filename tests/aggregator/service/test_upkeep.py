"""Folding, quarantine, rollups and retention, stepped by hand on both databases."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from hubbub.entropy import Entropy
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.service import AggregatorSettings, folding
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_aggregator.service.catalogue import Selection
from hubbub_aggregator.service.retention import PROBATION_SECONDS, Sweeper
from hubbub_store import Database, SketchKey, schema, sketches
from hubbub_store.sketch_key import segment_text
from hubbub_store.uploads import Upload, store_uploads
from tests.support.postgres import database_url
from tests.support.servers import held_sketches, randomized
from tests.support.service_plan import DAY_SECONDS, NOON, write_plan

__all__ = ["database_url"]


class Rig:
    def __init__(self, database, plan):
        self.database, self.plan, self.now = database, plan, NOON
        self.fruit = plan.metrics["fruit"]
        self.entropy, self.random = Entropy.stream(0), random.Random(0)
        self.restart()

    def restart(self):
        self.aggregator = Aggregator(
            self.plan, self.database, AggregatorSettings(), lambda: self.now
        )

    def store(self, age=0, locale="en", count=5, **changes):
        reports = randomized(self.fruit, ["fig"] * count, self.entropy)
        day = self.aggregator.today() - timedelta(age)
        key = SketchKey(
            "fruit", self.fruit.definition.digest, day, segment_text({"locale": locale})
        )
        upload = Upload(self.random.randbytes(16), key, count, reports.tobytes())
        store_uploads(self.database, [upload._replace(**changes)])
        return key, decoder_for(self.fruit.definition).fold(reports)

    def total(self, table, column="reports"):
        measure = func.sum(table.c[column]) if column else func.count()
        with self.database.reading() as connection:
            return connection.scalar(select(measure).select_from(table)) or 0

    def roll_up(self):
        for _ in range(3):
            while self.aggregator.rollups.step():
                pass


@pytest.fixture
def rig(database_url, tmp_path):
    with Database.open(database_url) as database:
        yield Rig(database, write_plan(tmp_path))


def test_a_payload_that_cannot_be_folded_is_set_aside_and_counted(rig, caplog):
    rig.store()
    rig.store(payload=b"\xff" * 5)
    rig.store(payload=b"\1" * 4)
    rig.store()
    rig.aggregator.folder.fold_all()
    tables = (schema.sketches, schema.quarantine, schema.pending)
    assert [rig.total(table) for table in tables] == [10, 10, 0]
    assert rig.aggregator.registry.get_sample_value("hubbub_quarantined_reports") == 10
    assert "Set aside 5 reports of fruit" in caplog.text


def test_a_restart_gives_quarantined_reports_another_try(rig, monkeypatch):
    rig.store()
    with monkeypatch.context() as broken:
        broken.setattr(folding, "decoder_for", None)
        rig.aggregator.folder.fold_all()
    assert rig.total(schema.quarantine) == 5
    rig.restart()
    rig.aggregator.folder.fold_all()
    assert (rig.total(schema.quarantine), rig.total(schema.sketches)) == (0, 5)


def test_a_batch_with_nothing_readable_folds_to_nothing(rig):
    rig.store(count=0)
    rig.aggregator.folder.fold_all()
    assert [rig.total(table, None) for table in (schema.sketches, schema.quarantine)] == [1, 0]


def test_rollups_save_reads_and_never_change_a_sum(rig, monkeypatch):
    locales = ["en", "fr", "other", "ja"]
    stored = [rig.store(age, locale) for age in range(20) for locale in locales]

    def check_random_selections():
        rig.aggregator.folder.fold_all()
        today = rig.aggregator.today()
        for _ in range(8):
            first, last = sorted(today - timedelta(rig.random.randrange(33)) for _ in range(2))
            kept = frozenset(rig.random.sample(locales, rig.random.choice([1, 2, 4])))
            for selection in (Selection(first, last, {"locale": kept}), Selection(first)):
                parts = [
                    counters
                    for key, counters in stored
                    if selection.has_day(key) and selection.has_segment(key)
                    if (today - key.day).days <= rig.plan.retention_days
                ]
                found = [
                    sketch.counters
                    for sketch in held_sketches(rig.aggregator, rig.fruit, selection)
                ]
                assert found == ([Counters.total(parts)] if parts else [])

    check_random_selections()
    rig.roll_up()
    with monkeypatch.context() as spy:
        reads, read = [], sketches.read_counters
        spy.setattr(sketches, "read_counters", lambda c, keys: reads.extend(keys) or read(c, keys))
        assert held_sketches(rig.aggregator, rig.fruit, Selection())[0].counters.reports == 400
        assert reads == []
    check_random_selections()

    stored += [rig.store(3), rig.store(12, "fr"), rig.store(20)]
    check_random_selections()
    rig.now += 14 * DAY_SECONDS
    check_random_selections()
    rig.aggregator.sweeper.step()
    rig.roll_up()
    check_random_selections()


def test_receipts_outlive_the_upload_window_and_counters_the_receipts(rig):
    rig.store()
    rig.aggregator.folder.fold_all()
    last_seen = {}
    for age in range(33):
        rig.aggregator.sweeper.step()
        last_seen |= {t.name: age for t in (schema.receipts, schema.sketches) if rig.total(t, None)}
        rig.now += DAY_SECONDS
    assert last_seen == {"receipts": rig.plan.late_days + 2, "sketches": rig.plan.retention_days}


def test_a_clock_that_jumps_a_year_deletes_nothing_until_it_has_held_for_an_hour(rig):
    rig.store()
    rig.aggregator.folder.fold_all()
    elapsed = 0
    sweeper = Sweeper(rig.database, rig.plan, rig.aggregator.today, lambda: elapsed)
    for days, seconds, left in [
        (0, 0, 5),
        (365, 60, 5),
        (0, PROBATION_SECONDS, 5),
        (365, 60, 5),
        (365, PROBATION_SECONDS, 0),
    ]:
        rig.now, elapsed = NOON + days * DAY_SECONDS, elapsed + seconds
        sweeper.step()
        assert rig.total(schema.sketches) == left
