"""Opens the database, and brings its schema up to date."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from threading import Lock

from filelock import FileLock
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Table,
    create_engine,
    event,
    inspect,
    literal_column,
    make_url,
    select,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from byrote.errors import SetupError
from byrote.guard.private import private_dir
from byrote.store import URL_VARIABLE, files_of
from byrote.store.tables import REVISION, data_key, writes
from byrote.store.vault import Vault

_SET_UP = int.from_bytes(b"byrote")  # the number of PostgreSQL's advisory lock


class Database:
    def __init__(self, state_dir: Path, url: str | None = None) -> None:
        """SQLite in `state_dir`, or PostgreSQL at `url`, which defaults to BYROTE_DATABASE_URL."""
        url = os.environ.get(URL_VARIABLE, "") if url is None else url
        self.state_dir, self.is_shared = private_dir(state_dir), bool(url)
        local, moved = files_of(state_dir)
        if moved.exists() and not url:
            raise SetupError(
                "DATABASE",
                f"This workspace's writes are on record in PostgreSQL. Set {URL_VARIABLE}. "
                f"To begin a separate record, which will not know of those writes, delete {moved}.",
            )
        self.engine = _postgres(url) if url else _sqlite(local)
        brought = _local_ledger(state_dir) if url and local.exists() and not moved.exists() else {}
        # SQLite's writers would otherwise wait for each other by sleeping, up to 100 ms at a time.
        self._turn = nullcontext() if url else Lock()
        self._reader = self.engine.execution_options(**{_READING: True} if not url else _AUTOCOMMIT)
        self.now: ColumnElement[float] = literal_column(_POSTGRES_NOW if url else _SQLITE_NOW, Double)
        # Processes take turns here: neither a migration nor the switch to WAL may race.
        with FileLock(state_dir / "database.lock", mode=0o600, poll_interval=0.005), self.transaction() as c:
            if url:
                c.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
                c.execute(text(f"SELECT pg_advisory_xact_lock({_SET_UP})"))
            if _revision(c) != REVISION:
                _migrate(c)
                for table, rows in brought.items():
                    if rows and not c.scalar(select(1).select_from(table).limit(1)):
                        c.execute(table.insert(), rows)
            self.vault = Vault.of(c, state_dir / "encryption.key")
        if url:
            moved.touch(mode=0o600)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything in the block is on disk when it ends, or none of it is."""
        with _explained(), self._turn, self.engine.begin() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """For queries that neither wait for a writer nor hold one up."""
        with _explained(), self._reader.connect() as connection:
            yield connection

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return postgresql.insert(table) if self.is_shared else sqlite.insert(table)

    def close(self) -> None:
        self.engine.dispose()


# Machines' clocks differ, so whatever expires does so by the database's.
_POSTGRES_NOW = "EXTRACT(EPOCH FROM clock_timestamp())::float8"
_SQLITE_NOW = "((julianday('now') - 2440587.5) * 86400)"
_READING = "byrote_reading"
_AUTOCOMMIT = {"isolation_level": "AUTOCOMMIT"}
IDLE_SECONDS = 5  # that a frozen process can hold a row's lock


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split())
        advice = "Check that it is reachable, writable and not full."
        raise SetupError("DATABASE", f"The database failed: {cause}. {advice}") from None
    except PoolTimeoutError:  # unexplained, it would end a workflow and strand its run
        raise SetupError(
            "DATABASE", "The database is too slow to free a connection. Check its load."
        ) from None


def _postgres(url: str) -> Engine:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise SetupError("DATABASE", "The database URL is not valid. Use postgresql://USER@HOST/NAME.")
    engine = create_engine(
        parsed.set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        pool_pre_ping=True,
        connect_args={"connect_timeout": 10, "tcp_user_timeout": 30_000, "keepalives_idle": 10},
    )

    @event.listens_for(engine, "connect")
    def limit_idling(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'")
        connection.commit()

    return engine


def _sqlite(path: Path) -> Engine:
    path.touch(mode=0o600)  # SQLite gives its WAL the same mode
    engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # the driver's own BEGIN would leave out reads and DDL
        connection.executescript(
            "PRAGMA busy_timeout=30000; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
        )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if _READING not in connection.get_execution_options():
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _local_ledger(state_dir: Path) -> dict[Table, list[dict[str, object]]]:
    """A new shared database starts with these, or every earlier write would look new."""
    with closing(Database(state_dir, "")) as local, local.reading() as connection:
        return {
            t: [dict(row) for row in connection.execute(t.select()).mappings()] for t in (data_key, writes)
        }


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("byrote_version"):
        return None
    return connection.execute(text("SELECT version_num FROM byrote_version")).scalar()


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "byrote.store:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise SetupError("DATABASE", "The database was made by a newer byrote. Upgrade byrote.") from None
