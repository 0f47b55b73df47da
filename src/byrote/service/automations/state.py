"""Each automation's small key-value store. Its names are sealed along with its values."""

import hmac
import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, select

from byrote.errors import Stop
from byrote.store.database import Database
from byrote.store.tables import firings, states

Values = dict[str, Any]
UNDER_WAY = firings.c.status.in_(("running", "waiting"))
_MOST_KEYS = 100
_LARGEST = 262_144  # bytes, of all the keys and values as JSON


class States:
    def __init__(self, database: Database) -> None:
        self._database, self._vault = database, database.vault

    def token(self, firing: str) -> str:
        """Derived, so that none is stored."""
        return f"{firing}.{self._vault.fingerprint('token of', firing)}"

    def opened_by(self, connection: Connection, token: str) -> str:
        """The automation whose store it opens. Its firing cannot end until the transaction does."""
        id = token.partition(".")[0]
        query = select(firings.c.automation).where(firings.c.id == id, UNDER_WAY).with_for_update()
        genuine = hmac.compare_digest(token.encode(), self.token(id).encode())
        if not (genuine and (automation := connection.scalar(query))):
            raise Stop("UNAUTHENTICATED", "Send the token of a firing that is under way, as a bearer token.")
        return str(automation)

    def read(self, connection: Connection, automation: str) -> Values:
        sealed = connection.scalar(select(states.c.content).where(states.c.automation == automation))
        return self._vault.open_json(sealed, f"state of {automation}") if sealed else {}

    def change(self, connection: Connection, automation: str, edit: Callable[[Values], Values]) -> Values:
        now = {"changed": self._database.now}
        lock = self._database.insert(states).values(automation=automation, content=b"", **now)
        connection.execute(lock.on_conflict_do_update(index_elements=["automation"], set_=now))
        values = edit(self.read(connection, automation))
        if len(values) > _MOST_KEYS or len(json.dumps(values)) > _LARGEST:
            raise Stop(
                "TOO_LARGE", f"A store holds {_MOST_KEYS} keys and {_LARGEST:,} bytes. Keep less in it."
            )
        sealed = self._vault.seal_json(values, f"state of {automation}")
        connection.execute(states.update().where(states.c.automation == automation), {"content": sealed})
        return values
