"""When pools leave or expire, with rounds and the clock in the test's hands."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hubbub.sealing import Labels
from hubbub.testing import ManualClock
from hubbub.wire import new_id
from hubbub_shuffler import SHUFFLER_SCHEMA, mixing
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.mixing import schema
from hubbub_store.mixing.fates import Fate, take_census
from hubbub_store.mixing.outgoing import list_batches, next_part
from hubbub_store.mixing.pools import Arrival, hold

DAY = date(2027, 3, 10)
WIDTH = 50
LABELS = Labels(metric="m", digest="0" * 16, day=DAY, min_batch=10, keys=["1" * 16])


class Bench:
    def __init__(self, database):
        self.database = database
        self.clock = ManualClock(DAY)
        self.mixer = mixing.Mixer(database, 10, Window(7, self.clock))

    def add(self, reports, batch="", batch_size=0, **changed):
        labels, sealed = LABELS.model_copy(update=changed), os.urandom(reports * WIDTH)
        receipt, text = bytes.fromhex(new_id()), labels.canonical().decode()
        arrival = Arrival(receipt, labels.day, text, WIDTH, reports, sealed, batch, batch_size)
        hold(self.database, [arrival])
        return sealed

    def run(self, rounds=2, seconds=60):
        for _ in range(rounds):
            self.clock.advance(seconds)
            self.mixer.run_round()

    def batches(self):
        return [next_part(self.database, batch) for batch in list_batches(self.database)]

    def sizes(self):
        return sorted(part.batch_size for part in self.batches())


@pytest.fixture
def bench(tmp_path):
    with Database.open(tmp_path / "s.db", SHUFFLER_SCHEMA) as database:
        yield Bench(database)


@pytest.fixture
def either_bench(database_url):
    with Database.open(database_url, SHUFFLER_SCHEMA) as database:
        yield Bench(database)


def test_migrations_build_exactly_the_declared_tables(either_bench):
    with either_bench.database.reading() as connection:
        options = {"version_table": SHUFFLER_SCHEMA.version_table}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(
    "other",
    [{"metric": "n"}, {"day": date(2027, 3, 9)}, {"segment": {"a": "b"}}, {"digest": "2" * 16}],
)
def test_only_reports_with_equal_labels_make_up_a_minimum(bench, other):
    bench.add(9)
    bench.add(9, **other)
    bench.run()
    assert bench.sizes() == []
    bench.add(1)
    bench.run()
    assert bench.sizes() == [10]


@pytest.mark.parametrize(("promised", "needed"), [(2, 10), (25, 25)])
def test_the_larger_of_the_devices_and_the_shufflers_minimum_holds(bench, promised, needed):
    bench.add(needed - 1, min_batch=promised)
    bench.run()
    assert bench.sizes() == []
    bench.add(1, min_batch=promised)
    bench.run()
    assert bench.sizes() == [needed]


def test_what_never_reaches_the_minimum_expires_and_is_counted(either_bench):
    either_bench.add(9)
    either_bench.run(7, seconds=86_400)
    assert take_census(either_bench.database).held == 9
    either_bench.run(1, seconds=86_400)
    census = take_census(either_bench.database)
    assert (census.held, census.outgoing, census.gone[Fate.EXPIRED]) == (0, 0, 9)
    with either_bench.database.reading() as connection:
        assert not connection.execute(schema.held.select()).all()


def test_a_days_trickle_leaves_as_one_batch(bench):
    arrivals = np.random.default_rng(0).poisson(0.7, 24 * 6)
    for reports in arrivals.tolist():
        if reports:
            bench.add(reports, min_batch=60)
        bench.run(1, seconds=600)
    bench.run(16, seconds=600)
    assert bench.sizes() == [arrivals.sum()]


def test_a_pool_that_keeps_growing_leaves_after_a_day(bench):
    for _ in range(25):
        bench.add(10)
        bench.run(1, seconds=3600)
    assert bench.sizes() == [250]


def test_a_full_pool_and_a_closing_day_end_the_wait(bench, monkeypatch):
    monkeypatch.setattr(mixing, "FULL_POOL_BYTES", 100 * WIDTH)
    bench.add(100)
    bench.add(10, day=date(2027, 3, 3))
    bench.add(20, metric="still_growing")
    bench.run(1, seconds=11.6 * 3600)
    assert bench.sizes() == [10, 100]


def test_an_earlier_shufflers_batch_is_neither_cut_nor_joined(bench):
    bench.add(15, batch="a", batch_size=30)
    bench.add(12, batch="b", batch_size=12)
    bench.add(5, batch="below the promise", batch_size=5)
    bench.run()
    assert bench.sizes() == [12]
    bench.add(15, batch="a", batch_size=30)
    bench.run(1)
    assert bench.sizes() == [12, 30]


def test_shufflers_that_share_a_database_pass_each_report_on_once(either_bench, monkeypatch):
    monkeypatch.setattr(mixing, "FULL_POOL_BYTES", 0)

    def work(_):
        mine, added = Bench(either_bench.database), b""
        for _ in range(15):
            added += mine.add(4)
            mine.run(1)
        return added

    with ThreadPoolExecutor(4) as pool:
        added = b"".join(pool.map(work, range(4))) + either_bench.add(10)
    either_bench.run(1)
    mixed = b"".join(part.sealed for part in either_bench.batches())
    assert sorted(np.frombuffer(mixed, f"S{WIDTH}")) == sorted(np.frombuffer(added, f"S{WIDTH}"))
    assert min(either_bench.sizes()) >= 10
