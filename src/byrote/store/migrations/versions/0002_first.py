"""The first schema."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Text,
    UniqueConstraint,
)

revision = "0002"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "api_keys",
        Column("hash", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("rights", JSON, nullable=False),
        Column("created", Double, nullable=False),
        Column("expires", Double),
        PrimaryKeyConstraint("hash"),
    )
    op.create_table(
        "approvals",
        Column("identity", Text, nullable=False),
        Column("digest", Text, nullable=False),
        Column("expires", Double, nullable=False),
        PrimaryKeyConstraint("identity", "digest"),
    )
    op.create_table(
        "artifacts",
        Column("run_id", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
        PrimaryKeyConstraint("run_id", "name"),
    )
    op.create_table(
        "data_key",
        Column("id", Integer, autoincrement=False, nullable=False),
        Column("wrapped", LargeBinary, nullable=False),
        PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "firings",
        Column("id", Text, nullable=False),
        Column("automation", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("trigger", Text, nullable=False),
        Column("by", Text),
        Column("revision", Text, nullable=False),
        Column("event", LargeBinary, nullable=False),
        Column("status", Text, nullable=False),
        Column("attempt", Integer, nullable=False),
        Column("worker", Text),
        Column("journal", LargeBinary, nullable=False),
        Column("notice", Text),
        Column("created", Double, nullable=False),
        Column("finished", Double),
        PrimaryKeyConstraint("id"),
        UniqueConstraint("key"),
    )
    op.create_index("firings_by_automation", "firings", ["automation", "id"])
    op.create_index("firings_by_status", "firings", ["status", "automation"])
    op.create_table(
        "handoffs",
        Column("address", Text, nullable=False),
        Column("run_id", Text, nullable=False),
        Column("attempt", Integer, nullable=False),
        Column("state", LargeBinary, nullable=False),
        Column("frame", LargeBinary),
        Column("watched_until", Double, nullable=False),
        PrimaryKeyConstraint("address"),
    )
    op.create_table(
        "leases",
        Column("name", Text, nullable=False),
        Column("token", Text, nullable=False),
        Column("holder", Text, nullable=False),
        Column("expires", Double, nullable=False),
        PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "lessons",
        Column("id", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
        Column("learned", Double, nullable=False),
        PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "letters",
        Column("id", Text, nullable=False),
        Column("address", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
        Column("sent", Double, nullable=False),
        PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "revisions",
        Column("id", Text, nullable=False),
        Column("origin", Text, nullable=False),
        Column("files", LargeBinary, nullable=False),
        Column("published", Double, nullable=False),
        PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "runs",
        Column("id", Text, nullable=False),
        Column("capability", Text, nullable=False),
        Column("tenant", Text, nullable=False),
        Column("caller", Text, nullable=False),
        Column("key", Text),
        Column("fingerprint", Text, nullable=False),
        Column("revision", Text, nullable=False),
        Column("queue", Text, nullable=False),
        Column("request", LargeBinary, nullable=False),
        Column("status", Text, nullable=False),
        Column("waiting_for", Text),
        Column("approved_by", Text),
        Column("round", Integer, nullable=False),
        Column("attempt", Integer, nullable=False),
        Column("worker", Text),
        Column("cancelled", Boolean, nullable=False),
        Column("answered", Boolean, nullable=False),
        Column("callback", Text),
        Column("doubt", Text),
        Column("phases", JSON, nullable=False),
        Column("result", LargeBinary),
        Column("created", Double, nullable=False),
        Column("finished", Double),
        PrimaryKeyConstraint("id"),
        UniqueConstraint("key"),
    )
    op.create_index("runs_by_caller", "runs", ["caller", "id"])
    op.create_index("runs_by_capability", "runs", ["capability", "id"])
    op.create_index("runs_by_fingerprint", "runs", ["fingerprint"])
    op.create_index("runs_by_status", "runs", ["status", "id"])
    op.create_table(
        "states",
        Column("automation", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
        Column("changed", Double, nullable=False),
        PrimaryKeyConstraint("automation"),
    )
    op.create_table(
        "tallies",
        Column("day", Text, nullable=False),
        Column("capability", Text, nullable=False),
        Column("tenant", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("runs", Integer, nullable=False),
        Column("drifted", Integer, nullable=False),
        Column("seconds", Double, nullable=False),
        PrimaryKeyConstraint("day", "capability", "tenant", "status"),
    )
    op.create_table(
        "workers",
        Column("id", Text, nullable=False),
        Column("takes_runs", Boolean, nullable=False),
        Column("expires", Double, nullable=False),
        PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "writes",
        Column("run_id", Text, nullable=False),
        Column("identity", Text, nullable=False),
        Column("capability", Text, nullable=False),
        Column("key", Text),
        Column("effect", Text, nullable=False),
        Column("states", JSON, nullable=False),
        Column("notes", LargeBinary, nullable=False),
        Column("result", LargeBinary),
        Column("changed", Double, nullable=False),
        PrimaryKeyConstraint("run_id"),
        UniqueConstraint("key"),
    )
    op.create_index("writes_by_effect", "writes", ["effect"])
    op.create_index("writes_by_identity", "writes", ["identity", "effect", "changed"])
