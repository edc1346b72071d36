"""A shuffler's tables. It also has `receipts` and `milestones`, exactly as the collector does."""

from sqlalchemy import BigInteger, Column, Date, Integer, LargeBinary, MetaData, Table, Text

from hubbub_store import schema

metadata = MetaData()
schema.receipts.to_metadata(metadata)
schema.milestones.to_metadata(metadata)

# Reports that will be mixed together.
pools = Table(
    "pools",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("day", Date, nullable=False),
    # As the next hop will see them.
    Column("labels", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("reports", BigInteger, nullable=False),
    # The size of the earlier shuffler's batch that fills this pool; 0 when devices fill it.
    Column("expected", BigInteger, nullable=False),
)

held = Table(
    "held",
    metadata,
    Column("pool", LargeBinary, primary_key=True),
    # Random, and the table has no rowid, so it does not keep the order of arrival.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("labels", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("reports", BigInteger, nullable=False),
    # How many reports the next hop has called unreadable so far.
    Column("unreadable", BigInteger, nullable=False),
)

# What is left to send. Ids and order are fixed here, before the first attempt.
parts = Table(
    "parts",
    metadata,
    Column("batch", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("reports", BigInteger, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# How many reports have left in each way, since the database was made.
fates = Table(
    "fates",
    metadata,
    Column("fate", Text, primary_key=True),
    Column("reports", BigInteger, nullable=False),
)
