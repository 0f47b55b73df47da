"""Copies of the workspace's files, in the database. A worker runs exactly what a run was accepted with."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select

from byrote.capability.library import Library
from byrote.errors import SetupError
from byrote.guard.private import private_dir
from byrote.store.database import Database
from byrote.store.tables import firings, revisions, runs

Files = dict[str, bytes]
"""By path from the workspace's root, with forward slashes."""

_KEPT_SECONDS = 86_400  # another server may be serving an older one


@dataclass(frozen=True)
class Revision:
    id: str
    root: Path  # a private folder with its files
    library: Library

    def plainly(self, message: str) -> str:
        """With its files named as they are in the workspace."""
        return message.replace(f"{self.root}{os.sep}", "")


class Revisions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = private_dir(database.state_dir / "revisions")
        self.open = lru_cache(maxsize=8)(self._open)

    def publish(self, files: Files, origin: str = "") -> Revision:
        database = self._database
        texts = {path: content.decode("latin-1") for path, content in files.items()}
        id = database.vault.fingerprint(texts)[:20]
        newest = {"origin": origin, "published": database.now}
        add = database.insert(revisions).values(id=id, files=database.vault.seal_json(texts, id), **newest)
        with database.transaction() as connection:
            connection.execute(add.on_conflict_do_update(index_elements=["id"], set_=newest))
        return self.open(id)

    def newest(self) -> tuple[Revision, str] | None:
        """The last one published, and its origin."""
        query = select(revisions.c.id, revisions.c.origin).order_by(revisions.c.published.desc()).limit(1)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return (self.open(row.id), row.origin) if row else None

    def prune(self) -> None:
        """Drop the old ones that no stored run or firing was accepted with, except the last few."""
        last = select(revisions.c.id).order_by(revisions.c.published.desc()).limit(5)
        used = select(runs.c.revision).union(select(firings.c.revision))
        unused = revisions.c.id.not_in(used) & revisions.c.id.not_in(last)
        old = revisions.c.published < self._database.now - _KEPT_SECONDS
        with self._database.transaction() as connection:
            connection.execute(revisions.delete().where(unused, old))

    def _open(self, id: str) -> Revision:
        if not (root := self._folder / id).exists():
            with self._database.reading() as connection:
                sealed = connection.scalar(select(revisions.c.files).where(revisions.c.id == id))
                known = set(connection.scalars(select(revisions.c.id)))
            if sealed is None:
                raise SetupError("DATABASE", f"Revision {id} is gone from the database. Restart the server.")
            for pruned in self._folder.glob("[0-9a-f]*"):
                if pruned.name not in known:
                    shutil.rmtree(pruned, ignore_errors=True)
            texts = self._database.vault.open_json(sealed, id)
            unpack({path: text.encode("latin-1") for path, text in texts.items()}, root)
        return Revision(id, root, Library(root))


def unpack(files: Files, root: Path) -> None:
    """`root` appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=root.parent, prefix=".") as scratch:
        (draft := Path(scratch, "files")).mkdir(mode=0o700)
        for path, content in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(content)
        try:
            draft.rename(root)
        except OSError:
            if not root.exists():  # or another process was quicker
                raise
