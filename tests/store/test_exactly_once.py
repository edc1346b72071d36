"""The store alone. A sketch here is its payloads joined, so a doubled report shows twice."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from sqlalchemy import func, select

from hubbub_store import Database, SketchKey, backlog, retention, schema, sketches
from hubbub_store.uploads import Outcome, Upload, store_uploads

DAY = date(2027, 1, 2)
KEY = SketchKey("emoji", "digest", DAY, "{}")


def upload(number, key=KEY, batch=1):
    return Upload(number.to_bytes(16), key, 1, number.to_bytes(2), batch)


def commit(database, key, payloads):
    data = b"".join(payload.data for payload in payloads)
    return backlog.commit_fold(database, key, payloads, lambda stored: (stored or b"") + data)


def fold(database):
    for key, payloads in backlog.waiting(database):
        commit(database, key, payloads)


def counted(database):
    with database.reading() as connection:
        keys = [size.key for size in sketches.read_sizes(connection, "emoji")]
        data = b"".join(sketches.read_counters(connection, keys))
    return sorted(int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2))


def rows(database, table):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_a_repeat_in_the_same_group_or_a_later_one_adds_nothing(database):
    first = store_uploads(database, [upload(1), upload(2), upload(1)])
    second = store_uploads(database, [upload(2), upload(3)])
    fold(database)
    assert first == [Outcome.ACCEPTED, Outcome.ACCEPTED, Outcome.REPEATED]
    assert second == [Outcome.REPEATED, Outcome.ACCEPTED]
    assert counted(database) == [1, 2, 3]
    assert rows(database, schema.pending) == 0


def test_of_two_workers_that_read_the_same_payloads_only_one_counts_them(database):
    store_uploads(database, [upload(1)])
    [(key, early)] = backlog.waiting(database)
    store_uploads(database, [upload(2)])
    [(_, late)] = backlog.waiting(database)
    assert commit(database, key, early)
    assert not commit(database, key, late)
    assert counted(database) == [1]
    fold(database)
    assert counted(database) == [1, 2]


def test_a_fold_keeps_what_another_worker_added_while_it_was_adding(database):
    store_uploads(database, [upload(1)])
    store_uploads(database, [upload(2)])
    [(key, [mine, theirs])] = backlog.waiting(database)

    def add_to(stored):
        if stored is None:
            assert commit(database, key, [theirs])
        return (stored or b"") + mine.data

    assert backlog.commit_fold(database, key, [mine], add_to)
    assert counted(database) == [1, 2]


def test_a_fold_that_fails_leaves_its_payloads_pending(database):
    store_uploads(database, [upload(1)])
    [(key, payloads)] = backlog.waiting(database)
    with pytest.raises(ZeroDivisionError):
        backlog.commit_fold(database, key, payloads, lambda _stored: 1 / 0)
    assert rows(database, schema.sketches) == 0
    fold(database)
    assert counted(database) == [1]


def test_concurrent_collectors_and_workers_count_each_report_once(database, database_url):
    keys = [KEY._replace(day=DAY - timedelta(age)) for age in range(3)]
    uploads = [upload(number, keys[number % 3]) for number in range(300)]

    def collect_and_fold(seed):
        mine, outcomes = random.Random(seed).sample(uploads, len(uploads)), []
        with Database.open(database_url) as own:
            for start in range(0, len(mine), 20):
                outcomes += store_uploads(own, mine[start : start + 20])
                fold(own)
        return outcomes.count(Outcome.ACCEPTED)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(collect_and_fold, range(4))) == 300
    fold(database)
    assert counted(database) == list(range(300))


def test_a_large_backlog_is_folded_in_bounded_portions(database, monkeypatch):
    monkeypatch.setattr(backlog, "BYTES_A_FOLD", 4)
    for number in range(5):
        store_uploads(database, [upload(number)])
    assert [len(payloads) for _, payloads in backlog.waiting(database)] == [2, 2, 1]


def test_a_sketch_remembers_its_smallest_batch(database):
    for group in ([upload(1, batch=900), upload(2, batch=500)], [upload(3, batch=700)]):
        store_uploads(database, group)
        fold(database)
    with database.reading() as connection:
        assert sketches.read_sizes(connection, "emoji") == [(KEY, 3, 500)]


def test_a_day_whose_receipts_are_gone_never_reopens(database, monkeypatch):
    monkeypatch.setattr(retention, "RECEIPTS_A_TRANSACTION", 2)
    store_uploads(database, [upload(1), upload(2), upload(3)])
    a_year_on = DAY + timedelta(365)
    assert retention.delete_some_receipts(database, before=a_year_on)
    assert not retention.delete_some_receipts(database, before=a_year_on)
    assert rows(database, schema.receipts) == 0

    next_day = upload(4, KEY._replace(day=DAY + timedelta(1)))
    outcomes = store_uploads(database, [upload(1), upload(1), next_day])
    assert outcomes == [Outcome.DAY_CLOSED, Outcome.DAY_CLOSED, Outcome.ACCEPTED]
    fold(database)
    assert counted(database) == [1, 2, 3, 4]


def test_retention_deletes_old_days_wherever_they_lie(database):
    old = KEY._replace(day=DAY - timedelta(1))
    store_uploads(database, [upload(1), upload(2, old)])
    fold(database)
    sketches.write_rollup(database, sketches.RollupKey(old, 2), 2, b"both days")
    store_uploads(database, [upload(3, old)])
    [(_, [payload])] = backlog.waiting(database)
    backlog.set_aside(database, payload)
    store_uploads(database, [upload(4, old)])

    retention.delete_reports(database, before=DAY)
    assert counted(database) == [1]
    tables = (schema.pending, schema.quarantine, schema.rollups)
    assert [rows(database, table) for table in tables] == [0, 0, 0]


def test_rows_do_not_keep_the_order_of_arrival(database):
    store_uploads(database, [upload(number) for number in (9, 3, 7)])
    [(_, [group])] = backlog.waiting(database)
    assert group.data == b"\0\3\0\7\0\11"

    # Twenty random ids come out sorted once in 20! runs.
    for number in range(100, 120):
        store_uploads(database, [upload(number)])
    with database.reading() as connection:
        by_id = connection.scalars(select(schema.pending.c.payload).order_by(schema.pending.c.id))
        singles = [payload for payload in by_id if len(payload) == 2]
    assert singles != sorted(singles)


def test_a_folded_payload_leaves_no_trace_in_sqlites_files(tmp_path):
    marker = random.Random(1).randbytes(32)

    def on_disk():
        return any(marker in path.read_bytes() for path in tmp_path.glob("hubbub.db*"))

    with Database.open(tmp_path / "hubbub.db") as database:
        for number, copies in enumerate((1, 10_000)):
            store_uploads(database, [upload(number)._replace(payload=marker * copies)])
        database.scrub()
        assert on_disk()
        for key, payloads in backlog.waiting(database):
            backlog.commit_fold(database, key, payloads, lambda _stored: b"counters")
        database.scrub()
        assert not on_disk()
