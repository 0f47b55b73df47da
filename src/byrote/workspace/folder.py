"""Where a workspace is."""

import os
from pathlib import Path

from byrote.errors import UsageError

STATE = ".byrote"


def workspace_root(path: str | Path | None) -> Path:
    root = Path(path or os.environ.get("BYROTE_WORKSPACE") or ".").expanduser().absolute()
    if root.exists() and not root.is_dir():
        raise UsageError("BAD_WORKSPACE", f"The workspace {root} is not a folder.")
    return root
