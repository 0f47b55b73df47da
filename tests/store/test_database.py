import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from byrote.errors import SetupError
from byrote.store.database import Database
from byrote.store.tables import REVISION, metadata


def test_migrations_build_the_declared_schema_durably(tmp_path):
    with closing(Database(tmp_path)) as database, database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "byrote_version"})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_a_current_schema_does_not_import_alembic(tmp_path):
    Database(tmp_path).close()
    script = (
        "import pathlib, sys; from byrote.store.database import Database;"
        "Database(pathlib.Path(sys.argv[1])); print('alembic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "False\n"


def test_a_newer_schema_is_refused(tmp_path):
    with closing(Database(tmp_path)) as database, database.transaction() as connection:
        connection.exec_driver_sql("UPDATE byrote_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="newer"):
        Database(tmp_path)


def test_a_damaged_file_or_bad_url_is_a_setup_error(tmp_path):
    (tmp_path / "byrote.db").write_text("not a database" * 100)
    with pytest.raises(SetupError, match="not a database"):
        Database(tmp_path)
    with pytest.raises(SetupError, match="URL"):
        Database(tmp_path, "nonsense")


def test_a_pool_with_no_free_connection_is_a_setup_error(tmp_path):
    with closing(Database(tmp_path)) as database:
        database.close()
        database.engine = create_engine(database.engine.url, pool_size=1, max_overflow=0, pool_timeout=0.01)
        with database.engine.connect(), pytest.raises(SetupError, match="slow"), database.transaction():
            pass
