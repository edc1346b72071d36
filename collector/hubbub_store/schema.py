"""The tables as they stand today. No column holds an address, an agent or a time of day."""

from typing import Any

from sqlalchemy import BigInteger, Column, Date, Double, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# SQLite keeps rows in key order only when the key is declared INTEGER.
_RANDOM_KEY = BigInteger().with_variant(Integer(), "sqlite")


def _labels(*, primary_key: bool) -> list[Column[Any]]:
    return [
        Column("metric", Text, nullable=False, primary_key=primary_key),
        Column("digest", Text, nullable=False, primary_key=primary_key),
        Column("day", Date, nullable=False, primary_key=primary_key),
        Column("segment", Text, nullable=False, primary_key=primary_key),
    ]


def _payload_table(name: str) -> Table:
    return Table(
        name,
        metadata,
        # Random, so that reading the table does not replay the order of arrival.
        Column("id", _RANDOM_KEY, primary_key=True, autoincrement=False),
        *_labels(primary_key=False),
        Column("reports", BigInteger, nullable=False),
        # The fewest reports that a shuffler mixed any of these with; 1 when sent directly.
        Column("smallest_batch", BigInteger, nullable=False),
        # Last, so that SQLite reads the other columns without walking through it.
        Column("payload", LargeBinary, nullable=False),
    )


# Every definition that a plan has ever given a metric, so that older apps are still counted.
definitions = Table(
    "definitions",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

# Every segment that a metric has ever been split by, for the same reason.
segment_names = Table(
    "segment_names",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("name", Text, primary_key=True),
)

# The ids of acknowledged envelopes. Nothing leads from a receipt to its report or metric.
receipts = Table(
    "receipts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("id", LargeBinary, primary_key=True),
    sqlite_with_rowid=False,
)

# Acknowledged reports that wait to be folded.
pending = _payload_table("pending")

# Reports that could not be folded.
quarantine = _payload_table("quarantine")

sketches = Table(
    "sketches",
    metadata,
    *_labels(primary_key=True),
    Column("reports", BigInteger, nullable=False),
    Column("smallest_batch", BigInteger, nullable=False),
    Column("counters", LargeBinary, nullable=False),
)

# Sums of sketches, kept only to answer long ranges quickly; any row may be deleted.
rollups = Table(
    "rollups",
    metadata,
    # `day` is the first day of the sum; `segment` is "*" for all segments together.
    *_labels(primary_key=True),
    Column("days", Integer, primary_key=True, autoincrement=False),
    # Sketches only grow, so a rollup is current exactly when this equals their total.
    Column("reports", BigInteger, nullable=False),
    Column("counters", LargeBinary, nullable=False),
)

# Goes up whenever a metric's sketches change: the cheap way for readers to notice.
revisions = Table(
    "revisions",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# Each published version of a model. Version 0 is all zeros, and has no row.
models = Table(
    "models",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("size", Integer, primary_key=True, autoincrement=False),
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("reports", BigInteger, nullable=False),
    # Of `reports`, those that were made for an older version.
    Column("stale", BigInteger, nullable=False),
    Column("step_norm", Double, nullable=False),
    # JSON: a simulation's scores, or an empty object.
    Column("evaluation", Text, nullable=False),
    # Little-endian 32-bit floats.
    Column("weights", LargeBinary, nullable=False),
)

# Each sketch of updates as it was when a step last read it.
applied = Table(
    "applied",
    metadata,
    *_labels(primary_key=True),
    Column("reports", BigInteger, nullable=False),
    Column("counters", LargeBinary, nullable=False),
)

# Named dates, which keep retention safe from a wrong clock.
milestones = Table(
    "milestones",
    metadata,
    Column("name", Text, primary_key=True),
    Column("day", Date, nullable=False),
)
