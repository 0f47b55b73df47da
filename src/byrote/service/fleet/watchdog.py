"""Every process says that it is alive, and recovers the work of those that have stopped saying so."""

import os
import secrets
import socket

from dbos import DBOS

from byrote.service.fleet.hub import Hub
from byrote.service.log import log
from byrote.store.database import Database
from byrote.store.leases import lapse_seconds, living_workers
from byrote.store.tables import workers


class Watchdog:
    def __init__(self, hub: Hub, takes_runs: bool) -> None:
        self.id = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"
        self._database, self._takes_runs = hub.database, takes_runs
        self._lapse = lapse_seconds()
        self.period = self._lapse / 5

    def join(self) -> None:
        """SQLite has one process, so any other that is listed has died."""
        if not self._database.is_shared:
            with self._database.transaction() as connection:
                connection.execute(workers.delete())
        self.beat()

    def beat(self) -> None:
        """Called from the event loop, so that one that hangs counts as frozen."""
        alive = {"takes_runs": self._takes_runs, "expires": self._database.now + self._lapse}
        add = self._database.insert(workers).values(id=self.id, **alive)
        with self._database.transaction() as connection:
            connection.execute(add.on_conflict_do_update(index_elements=["id"], set_=alive))

    def leave(self) -> None:
        with self._database.transaction() as connection:
            connection.execute(workers.delete().where(workers.c.id == self.id))

    def recover(self) -> None:
        # In this order, since a process is listed before it takes anything.
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        busy = {each.executor_id for each in pending if each.executor_id}
        if lost := sorted(busy - {self.id, *living(self._database)}):
            log.warning("Recovering the work of %s.", ", ".join(lost))
            DBOS.recover_workflows(lost)


def living(database: Database) -> dict[str, bool]:
    """The processes that are alive, and whether each takes runs."""
    query = living_workers(database).add_columns(workers.c.takes_runs)
    with database.reading() as connection:
        return {row.id: row.takes_runs for row in connection.execute(query)}
