"""The schema, for SQLite and PostgreSQL alike. Times are seconds since the epoch."""

from sqlalchemy import JSON, Column, Double, Index, Integer, MetaData, Table, Text

REVISION = "0001"  # the newest migration

metadata = MetaData()

writes = Table(
    "writes",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("capability", Text, nullable=False),
    Column("key", Text, unique=True),
    Column("effect", Text, nullable=False),  # none, made or unsettled: all the steps in one word
    Column("states", JSON, nullable=False),
    Column("notes", JSON, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("changed", Double, nullable=False),
    Index("writes_by_identity", "identity", "effect", "changed"),
)

approvals = Table(
    "approvals",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

# One row: a fingerprint of the key that the identities were hashed with.
hash_key = Table(
    "hash_key",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("fingerprint", Text, nullable=False),
)
