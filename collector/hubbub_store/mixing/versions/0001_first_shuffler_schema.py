"""Receipts, pools and outgoing batches."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_TEXT, _COUNT, _BLOB = sa.Text(), sa.BigInteger(), sa.LargeBinary()
_CONTENTS = {"labels": _TEXT, "width": sa.Integer(), "reports": _COUNT}
# For each table, the columns of its key and then the rest.
_TABLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "receipts": ({"day": sa.Date(), "id": _BLOB}, {}),
    "milestones": ({"name": _TEXT}, {"day": sa.Date()}),
    "pools": ({"id": _BLOB}, {"day": sa.Date(), **_CONTENTS, "expected": _COUNT}),
    "held": ({"pool": _BLOB, "id": _COUNT}, {"sealed": _BLOB}),
    "batches": ({"id": _TEXT}, {**_CONTENTS, "unreadable": _COUNT}),
    "parts": (
        {"batch": _TEXT, "position": sa.Integer()},
        {"id": _TEXT, "reports": _COUNT, "sealed": _BLOB},
    ),
    "fates": ({"fate": _TEXT}, {"reports": _COUNT}),
}


def upgrade() -> None:
    for table, (key, rest) in _TABLES.items():
        columns = [
            sa.Column(name, kind, primary_key=name in key, nullable=False, autoincrement=False)
            for name, kind in {**key, **rest}.items()
        ]
        op.create_table(table, *columns, sqlite_with_rowid=table not in ("receipts", "held"))
