"""The schema, for SQLite and PostgreSQL alike.

Times are seconds since the epoch. Every binary column is sealed by the vault.
"""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0002"  # the newest migration

metadata = MetaData()

# One row: the key that seals everything else, itself sealed with the user's key.
data_key = Table(
    "data_key",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("wrapped", LargeBinary, nullable=False),
)

# The ledger

writes = Table(
    "writes",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("capability", Text, nullable=False),
    Column("key", Text, unique=True),
    Column("effect", Text, nullable=False),  # none, made or unsettled: all the steps in one word
    Column("states", JSON, nullable=False),
    Column("notes", LargeBinary, nullable=False),
    Column("result", LargeBinary),
    Column("changed", Double, nullable=False),
    Index("writes_by_identity", "identity", "effect", "changed"),
    Index("writes_by_effect", "effect"),
)

approvals = Table(
    "approvals",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("token", Text, nullable=False),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

# The service

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),  # sorts by age
    Column("capability", Text, nullable=False),
    Column("tenant", Text, nullable=False),
    Column("caller", Text, nullable=False),
    Column("key", Text, unique=True),
    Column("fingerprint", Text, nullable=False),  # a keyed hash of the capability's name, tenant and inputs
    Column("revision", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("request", LargeBinary, nullable=False),
    Column("status", Text, nullable=False),
    Column("waiting_for", Text),  # approval or handoff
    Column("approved_by", Text),
    Column("round", Integer, nullable=False),  # how often it has been queued
    Column("attempt", Integer, nullable=False),  # how often a worker has begun it
    Column("worker", Text),
    Column("cancelled", Boolean, nullable=False),
    Column("answered", Boolean, nullable=False),  # an MCP caller has been given its result
    Column("callback", Text),  # pending, delivered or failed
    Column("doubt", Text),  # of an uncertain run: the run in the ledger whose settling will answer it
    Column("phases", JSON, nullable=False),
    Column("result", LargeBinary),
    Column("created", Double, nullable=False),
    Column("finished", Double),
    Index("runs_by_status", "status", "id"),
    Index("runs_by_caller", "caller", "id"),
    Index("runs_by_capability", "capability", "id"),
    Index("runs_by_fingerprint", "fingerprint"),
)

# A run's record, and the files that it fetched.
artifacts = Table(
    "artifacts",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# A live session that waits for a person. The row lasts only as long as they are needed.
handoffs = Table(
    "handoffs",
    metadata,
    Column("address", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("state", LargeBinary, nullable=False),
    Column("frame", LargeBinary),  # only while someone watches
    Column("watched_until", Double, nullable=False),
)

# An operator's command, or its answer, until it is read.
letters = Table(
    "letters",
    metadata,
    Column("id", Text, primary_key=True),
    Column("address", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("sent", Double, nullable=False),
)

# A capability as a handoff has amended it, until a server has made it a draft.
lessons = Table(
    "lessons",
    metadata,
    Column("id", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("learned", Double, nullable=False),
)

tallies = Table(
    "tallies",
    metadata,
    Column("day", Text, primary_key=True),
    Column("capability", Text, primary_key=True),
    Column("tenant", Text, primary_key=True),
    Column("status", Text, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("drifted", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("takes_runs", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("origin", Text, nullable=False),  # a git commit, or "" for a folder
    Column("files", LargeBinary, nullable=False),
    Column("published", Double, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("rights", JSON, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double),  # set once a newer key has its name
)

# Automations

firings = Table(
    "firings",
    metadata,
    Column("id", Text, primary_key=True),  # sorts by age
    Column("automation", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # a keyed hash of the tick, delivery or request
    Column("trigger", Text, nullable=False),
    Column("by", Text),
    Column("revision", Text, nullable=False),
    Column("event", LargeBinary, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("worker", Text),
    Column("journal", LargeBinary, nullable=False),
    Column("notice", Text),  # pending, delivered or failed
    Column("created", Double, nullable=False),
    Column("finished", Double),
    Index("firings_by_automation", "automation", "id"),
    Index("firings_by_status", "status", "automation"),
)

# An automation's whole key-value store.
states = Table(
    "states",
    metadata,
    Column("automation", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("changed", Double, nullable=False),
)
