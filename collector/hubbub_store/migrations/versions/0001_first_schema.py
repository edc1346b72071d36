"""Definitions, receipts, pending reports, sketches and models."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [
        sa.Column(name, kind, nullable=False, autoincrement=False) for name, kind in types.items()
    ]


def _create(name: str, key: list[str], columns: dict[str, Any], **options: Any) -> None:
    op.create_table(name, *_required(**columns), sa.PrimaryKeyConstraint(*key), **options)


def upgrade() -> None:
    text, count, blob = sa.Text, sa.BigInteger, sa.LargeBinary
    labels = {"metric": text, "digest": text, "day": sa.Date, "segment": text}
    sizes = {"reports": count, "smallest_batch": count}
    random_key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

    _create("definitions", ["metric", "digest"], {"metric": text, "digest": text, "body": text})
    _create("segment_names", ["metric", "name"], {"metric": text, "name": text})
    _create("receipts", ["day", "id"], {"day": sa.Date, "id": blob}, sqlite_with_rowid=False)
    for name in ("pending", "quarantine"):
        _create(name, ["id"], {"id": random_key, **labels, **sizes, "payload": blob})
    _create("sketches", [*labels], {**labels, **sizes, "counters": blob})
    _create(
        "rollups",
        [*labels, "days"],
        {**labels, "days": sa.Integer, "reports": count, "counters": blob},
    )
    _create("revisions", ["metric"], {"metric": text, "revision": count})
    _create("applied", [*labels], {**labels, "reports": count, "counters": blob})
    version = {"metric": text, "size": sa.Integer, "version": count}
    step = {"reports": count, "stale": count, "step_norm": sa.Double, "evaluation": text}
    _create("models", [*version], {**version, **step, "weights": blob})
    _create("milestones", ["name"], {"name": text, "day": sa.Date})

    if op.get_bind().dialect.name == "postgresql":
        # Noise does not compress, and counters arrive compressed.
        op.execute("ALTER TABLE pending ALTER payload SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE sketches ALTER counters SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE rollups ALTER counters SET STORAGE EXTERNAL")
        # Folded payloads should not linger as dead rows.
        op.execute(
            "ALTER TABLE pending SET (autovacuum_vacuum_threshold = 0,"
            " autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 0,"
            " toast.autovacuum_vacuum_scale_factor = 0)"
        )
