"""Every update goes into exactly one step."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pytest
from prometheus_client import CollectorRegistry
from sqlalchemy import event

from hubbub.wire import new_id
from hubbub_aggregator.learning.stepping import Trainer
from hubbub_aggregator.service.folding import Folder
from hubbub_aggregator.vectors import vector_decoder
from hubbub_store import Database, SketchKey, models, retention
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.sketch_key import segment_text
from hubbub_store.uploads import Upload, store_uploads
from tests.support.learning import RATE, UPDATES, plan_with_rounds, updates_of
from tests.support.postgres import database_url  # noqa: F401

DAY = date(2027, 3, 10)


class Server:
    """The store and the trainer, with no threads: a test says when each thing happens."""

    def __init__(self, database, plan):
        self.database, self.plan, self.metric = database, plan, plan.metrics["m"]
        self.trainer = Trainer(plan, database)
        self._seeds = itertools.count()

    def receive(self, count, label, day=DAY):
        """Fold this many updates, and return their decoded sum."""
        definition = self.metric.definition
        gradient = np.resize([0.6, 0, -0.8], self.metric.kind.size)
        reports = updates_of(self.metric, gradient, count, next(self._seeds))
        key = SketchKey("m", definition.digest, day, segment_text({"round": str(label)}))
        upload = Upload(bytes.fromhex(new_id()), key, count, reports.tobytes())
        store_uploads(self.database, [upload])
        known = KnownDefinitions(self.database, self.plan)
        Folder(self.database, known, CollectorRegistry()).fold_all()
        decoder = vector_decoder(definition)
        return decoder.total(decoder.fold(reports))

    def step(self):
        return self.trainer.step(self.metric)

    def read(self, reader, *more):
        with self.database.reading() as connection:
            return reader(connection, models.Lineage.of(self.metric), *more)

    @property
    def weights(self):
        return self.read(models.read_newest).weights

    @property
    def steps(self):
        return [(step.reports, step.stale) for step in self.read(models.read_steps)]

    def applied_sum(self):
        """The sum of the updates that the published versions account for."""
        versions = [self.read(models.read_version, v).weights for v in range(len(self.steps) + 1)]
        return -np.array(self.steps)[:, 0] @ np.diff(versions, axis=0) / RATE


@pytest.fixture
def server(database_url, plan):  # noqa: F811
    with Database.open(database_url) as database:
        yield Server(database, plan)


def test_a_step_waits_for_enough_updates_and_descends_along_their_mean(server):
    total = server.receive(UPDATES - 1, 0)
    assert not server.step()
    assert not server.weights.any()
    total += server.receive(1, 0)
    assert server.step()
    assert not server.step()
    assert server.weights == pytest.approx(-RATE * total / UPDATES, rel=1e-5)
    assert server.weights[0] < 0 < server.weights[2]


def test_stale_updates_start_no_step_and_join_the_next(server):
    total = server.receive(UPDATES, 0)
    server.step()
    total += server.receive(3 * UPDATES, 0) + server.receive(7, 0, DAY - timedelta(1))
    assert not server.step()
    total += server.receive(UPDATES, 1)
    assert server.step()
    assert server.steps == [(UPDATES, 0), (4 * UPDATES + 7, 3 * UPDATES + 7)]
    assert server.applied_sum() == pytest.approx(total, abs=1e-2)


def test_reports_of_devices_without_a_model_are_left_out(server):
    server.receive(UPDATES, "other")
    assert not server.step()
    total = server.receive(UPDATES, 0)
    server.step()
    assert server.applied_sum() == pytest.approx(total, abs=1e-2)


def test_any_order_of_arrivals_and_restarts_applies_each_update_once(server):
    """It runs past version 16, where labels start again."""
    rng, total, sent = np.random.default_rng(0), 0, 0
    while (version := len(server.steps)) < 18:
        label = max(0, version - rng.choice([0, 0, 0, 1, 3])) % 16
        count = int(rng.integers(UPDATES // 2, 2 * UPDATES))
        total += server.receive(count, label, DAY - timedelta(int(rng.integers(2))))
        sent += count
        if rng.random() < 0.3:
            server.trainer = Trainer(server.plan, server.database)
        server.trainer.look()
    assert sum(reports for reports, _ in server.steps) == sent
    assert server.applied_sum() == pytest.approx(total, abs=0.1)


def test_a_failure_between_the_model_and_its_watermarks_stores_neither(server):
    def fail(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO applied"):
            raise KeyboardInterrupt

    total = server.receive(UPDATES, 0)
    event.listen(server.database.engine, "before_cursor_execute", fail)
    with pytest.raises(KeyboardInterrupt):
        server.trainer.look()
    event.remove(server.database.engine, "before_cursor_execute", fail)
    assert server.steps == []
    server.trainer.look()
    assert server.applied_sum() == pytest.approx(total, abs=1e-2)


def test_of_several_workers_one_takes_the_step(server):
    total = server.receive(UPDATES, 0)
    trainers = [Trainer(server.plan, server.database) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda trainer: trainer.step(server.metric), trainers)) == 1
    assert server.applied_sum() == pytest.approx(total, abs=1e-2)


def test_a_slow_worker_does_not_mark_what_it_failed_to_publish(server, monkeypatch):
    total, publish, held = server.receive(UPDATES, 0), models.publish, []
    monkeypatch.setattr(models, "publish", lambda *arguments: held.append(arguments))
    server.step()
    monkeypatch.undo()
    total += server.receive(10, 0)
    assert server.step()
    assert not publish(*held[0])
    total += server.receive(UPDATES, 1)
    server.step()
    assert server.applied_sum() == pytest.approx(total, abs=1e-2)


def test_another_epsilon_continues_the_model_and_another_size_starts_a_new_one(server):
    total = server.receive(UPDATES // 2, 0)
    stricter = Server(server.database, plan_with_rounds(epsilon=2, mechanism="gaussian"))
    total += stricter.receive(UPDATES // 2, 0)
    larger = Server(server.database, plan_with_rounds(size=5))
    assert not larger.step()
    assert stricter.step()
    assert stricter.applied_sum() == pytest.approx(total, abs=1e-2)
    assert larger.weights.tolist() == [0] * 5


def test_retention_takes_the_watermarks_and_leaves_the_model(server):
    server.receive(UPDATES, 0)
    server.step()
    before = server.weights
    retention.delete_reports(server.database, DAY + timedelta(1))
    with server.database.reading() as connection:
        assert models.read_applied_sizes(connection, "m") == {}
    assert not server.step()
    assert np.array_equal(server.weights, before)
