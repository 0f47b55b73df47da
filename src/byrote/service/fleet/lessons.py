"""What handoffs have taught, on its way from a worker to wherever the capabilities are kept."""

from byrote.capability.files import as_data
from byrote.capability.schema import Capability
from byrote.store.database import Database
from byrote.store.tables import lessons


class Lessons:
    def __init__(self, database: Database) -> None:
        self._database, self._vault = database, database.vault

    def add(self, capability: Capability) -> None:
        """It bears the version that it was learned on. The same lesson twice is kept once."""
        id = self._vault.fingerprint(data := as_data(capability))
        row = {"id": id, "content": self._vault.seal_json(data, id), "learned": self._database.now}
        with self._database.transaction() as connection:
            connection.execute(self._database.insert(lessons).values(row).on_conflict_do_nothing())

    def all(self) -> dict[str, Capability]:
        """Oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(lessons.select().order_by(lessons.c.learned)).all()
        return {row.id: Capability.model_validate(self._vault.open_json(row.content, row.id)) for row in rows}

    def drop(self, id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(lessons.delete().where(lessons.c.id == id))
