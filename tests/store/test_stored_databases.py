"""A database that any release wrote must open, and mean the same, in this one."""

import gzip

import pytest
from alembic import command
from sqlalchemy import MetaData, insert, select

from hubbub_store import SERVER_SCHEMA, Database
from hubbub_store.engines import engine_for
from hubbub_store.migrations import alembic_config
from tests.store.stored.write import DAYS, FOLDER, PLAN, REPORTS_A_DAY, VALUES, receipt
from tests.support.servers import run_servers
from tests.support.service_plan import NOON

REVISIONS = sorted(path.name.partition(".")[0] for path in FOLDER.glob("*.db.gz"))


def restore(revision, folder, url):
    """Put the stored database at `url`, as the release that wrote it would have had it."""
    path = folder / "hubbub.db"
    path.write_bytes(gzip.decompress((FOLDER / f"{revision}.db.gz").read_bytes()))
    if url.startswith("sqlite"):
        return
    with (
        Database(engine_for(path)) as source,
        Database(engine_for(url)) as target,
        source.reading() as reader,
        target.writing() as writer,
    ):
        command.upgrade(alembic_config(writer, SERVER_SCHEMA), revision)
        tables = MetaData()
        tables.reflect(writer, only=lambda name, _: name != SERVER_SCHEMA.version_table)
        for table in tables.tables.values():
            if rows := reader.execute(select(table)).mappings().all():
                writer.execute(insert(table), rows)


def test_the_newest_revision_has_a_stored_database(tmp_path):
    with Database.open(tmp_path / "hubbub.db") as database:
        assert database.revision in REVISIONS, "run: python -m tests.store.stored.write"


@pytest.mark.parametrize("revision", REVISIONS)
def test_counters_pending_reports_and_receipts_keep_their_meaning(revision, database_url, tmp_path):
    restore(revision, tmp_path, database_url)
    total = DAYS * REPORTS_A_DAY
    with run_servers(PLAN, tmp_path, database_url, clock=lambda: NOON) as servers:
        retry = servers.envelope("fruit", ["fig"]).model_copy(update={"id": receipt("fruit").hex()})
        assert servers.post(retry).json()["status"] == "repeated"
        servers.settle()
        assert {metric["reports"] for metric in servers.get("/v1/metrics")["metrics"]} == {total}

        for name in ("fruit", "emoji", "query"):
            url = f"{servers.aggregator_url}/v1/metrics/{name}/score"
            [row] = servers.http.post(url, json={"candidates": [VALUES[name]]}).json()["estimates"]
            assert row["unbiased"] == pytest.approx(total, rel=0.15)
        mean = servers.get("/v1/metrics/steps/estimates")["mean"]["value"]
        assert mean == pytest.approx(VALUES["steps"], rel=0.15)
