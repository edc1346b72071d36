"""Stores a small database of today's schema: `python -m tests.store.stored.write`.

Run it once for each new revision. The files of released revisions are never written again.
"""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from hubbub.entropy import Entropy
from hubbub.plan import load_plan
from hubbub_aggregator.service import AggregatorSettings
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_store import Database, SketchKey
from hubbub_store.sketch_key import segment_text
from hubbub_store.uploads import Upload, store_uploads
from tests.support.servers import randomized
from tests.support.service_plan import NOON

FOLDER = Path(__file__).parent
PLAN = load_plan(FOLDER / "plan.toml")
VALUES = {"fruit": "fig", "emoji": "😂", "query": "weather", "steps": 6000}
DAYS = 6
REPORTS_A_DAY = 200


def receipt(metric):
    return metric.encode().ljust(16, b".")


def fill(database):
    """Every day is folded and rolled up but today, which is left pending."""
    aggregator = Aggregator(PLAN, database, AggregatorSettings(), lambda: NOON)
    entropy = Entropy.stream(0)
    for age in reversed(range(DAYS)):
        aggregator.folder.fold_all()
        for name, value in VALUES.items():
            metric, day = PLAN.metrics[name], aggregator.today() - timedelta(age)
            segment = segment_text(PLAN.segment_for(metric, {"locale": "fr"}))
            key = SketchKey(name, metric.definition.digest, day, segment)
            payload = randomized(metric, [value] * REPORTS_A_DAY, entropy).tobytes()
            store_uploads(database, [Upload(receipt(name), key, REPORTS_A_DAY, payload)])
    aggregator.sweeper.step()
    for _ in range(4):
        while aggregator.rollups.step():
            pass


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "hubbub.db"
        with Database.open(path) as database:
            fill(database)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("VACUUM")
        packed = gzip.compress(path.read_bytes(), mtime=0)
    (FOLDER / f"{database.revision}.db.gz").write_bytes(packed)


if __name__ == "__main__":
    main()
