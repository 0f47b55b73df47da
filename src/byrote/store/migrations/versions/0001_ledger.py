"""Writes and approvals."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "writes",
        Column("run_id", Text, primary_key=True),
        Column("identity", Text, nullable=False),
        Column("capability", Text, nullable=False),
        Column("key", Text, unique=True),
        Column("effect", Text, nullable=False),
        Column("states", JSON, nullable=False),
        Column("notes", JSON, nullable=False),
        Column("result", JSON),
        Column("changed", Double, nullable=False),
    )
    op.create_index("writes_by_identity", "writes", ["identity", "effect", "changed"])
    op.create_table(
        "approvals",
        Column("identity", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "hash_key",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("fingerprint", Text, nullable=False),
    )
