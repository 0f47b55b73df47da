"""Opens the database, and brings its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from byrote.errors import SetupError
from byrote.store.tables import REVISION


class Database:
    def __init__(self, state_dir: Path, url: str | None = None) -> None:
        """`url` is a SQLAlchemy URL. The default is a SQLite file in `state_dir`."""
        # Processes take turns here: neither a migration nor the switch to WAL may race.
        with FileLock(state_dir / "database.lock", mode=0o600, poll_interval=0.005):
            self._engine = _engine(url or URL.create("sqlite", database=str(state_dir / "byrote.db")))
            with self.transaction() as connection:
                if _revision(connection) != REVISION:
                    _migrate(connection)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything in the block is on disk when it ends, or none of it is."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            advice = "Check that it is reachable, writable and not full."
            raise SetupError("DATABASE", f"The database failed: {error.orig}. {advice}") from None

    def close(self) -> None:
        self._engine.dispose()


def _engine(url: str | URL) -> Engine:
    try:
        remote = make_url(url).get_backend_name() != "sqlite"
        engine = create_engine(url, hide_parameters=True, pool_pre_ping=remote)
    except (ArgumentError, ValueError):
        raise SetupError("DATABASE", "The database URL is not valid. Use postgresql://HOST/NAME.") from None
    except ModuleNotFoundError as error:
        raise SetupError("DATABASE", f"The database driver is missing. Install {error.name}.") from None
    if not remote:
        Path(engine.url.database or "").touch(mode=0o600)  # SQLite gives its WAL the same mode
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN would leave out reads and DDL
    connection.executescript(
        "PRAGMA busy_timeout=30000; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
    )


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
