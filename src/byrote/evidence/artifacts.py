"""What a service's runs leave: records and fetched files, sealed in the database."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Table, select

from byrote.evidence.records import Run
from byrote.evidence.runs import run_of
from byrote.store.database import Database
from byrote.store.tables import artifacts, runs

_BATCH = 500


def record_name(attempt: int, number: int, run_id: str) -> str:
    return f"record {attempt:02} {number:03} {run_id}"


def file_name(output: str, name: str = "") -> str:
    return f"file {output}/{name}"


class Artifacts:
    def __init__(self, database: Database) -> None:
        self._database, self._vault = database, database.vault

    def keep(self, connection: Connection, run_id: str, contents: Mapping[str, bytes]) -> None:
        add = self._database.insert(artifacts)
        newer = {"content": add.excluded.content}
        for name, content in contents.items():
            row = {
                "run_id": run_id,
                "name": name,
                "content": self._vault.seal(content, f"{name} of {run_id}"),
            }
            connection.execute(add.on_conflict_do_update(index_elements=["run_id", "name"], set_=newer), row)

    def prune(self, owners: Table, *old: ColumnElement[bool]) -> None:
        """Delete those runs or firings with all that they left, in transactions that stay short."""
        query = select(owners.c.id).where(*old).order_by(owners.c.id).limit(_BATCH)
        ids = [""]
        while ids:
            with self._database.transaction() as connection:
                ids = list(connection.scalars(query))
                connection.execute(artifacts.delete().where(artifacts.c.run_id.in_(ids)))
                connection.execute(owners.delete().where(owners.c.id.in_(ids)))

    def records(self, run_id: str) -> list[Run]:
        """Oldest first: one for each attempt, and for each capability that an attempt called."""
        kept = self._named(run_id, "record ").items()
        return [run for name, lines in kept if (run := run_of(name.split()[-1], lines.splitlines()))]

    def last_record(self, run_id: str) -> Run | None:
        return next((run for run in reversed(self.records(run_id)) if run.run_id == run_id), None)

    def newest(self, limit: int, name: str | None) -> list[Run]:
        query = select(runs.c.id).where(runs.c.attempt > 0, *([runs.c.capability == name] if name else []))
        with self._database.reading() as connection:
            ids = connection.scalars(query.order_by(runs.c.id.desc()).limit(limit)).all()
        return [run for id in ids if (run := self.last_record(id))]

    def file(self, run_id: str, output: str) -> tuple[str, bytes] | None:
        """Its name and content."""
        kept = self._named(run_id, file_name(output)).items()
        return next(((name.partition("/")[2], content) for name, content in kept), None)

    def _named(self, run_id: str, prefix: str) -> dict[str, bytes]:
        named = artifacts.c.name.startswith(prefix, autoescape=True)
        query = artifacts.select().where(artifacts.c.run_id == run_id, named).order_by(artifacts.c.name)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return {row.name: self._vault.open(row.content, f"{row.name} of {run_id}") for row in rows}
