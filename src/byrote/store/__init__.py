"""The database, its encryption and its migrations."""

import os
from pathlib import Path

URL_VARIABLE = "BYROTE_DATABASE_URL"


def files_of(state_dir: Path) -> tuple[Path, Path]:
    """The SQLite database, and the mark that PostgreSQL has taken its place."""
    return state_dir / "byrote.db", state_dir / "uses-postgresql"


def has_database(state_dir: Path) -> bool:
    return bool(os.environ.get(URL_VARIABLE)) or any(path.exists() for path in files_of(state_dir))
