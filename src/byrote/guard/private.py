"""Folders and files that only their owner can read."""

import os
import tempfile
from pathlib import Path


def private_dir(path: Path) -> Path:
    """Make `path` and any missing parents owner-only, and hide `path` from git."""
    for folder in reversed([folder for folder in (path, *path.parents) if not folder.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    if path.stat().st_mode & 0o077:
        path.chmod(0o700)
    # Never in a parent, which may be a new workspace whose capabilities belong in git.
    if not (path / ".gitignore").exists():
        write_private(path / ".gitignore", b"*\n")
    return path


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a reader sees the old content or the new, never a part."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
