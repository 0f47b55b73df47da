"""The table of firings. A firing is one go of an automation: for one tick, delivery or request."""

import time
from contextlib import aclosing
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Row, select

from byrote.capability.result import Said, Status
from byrote.errors import SetupError, Stop
from byrote.evidence.runs import new_run_id
from byrote.service.automations.definition import Automation
from byrote.service.automations.deliveries import parsed
from byrote.service.automations.state import States, Values
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import OPEN, Delivery
from byrote.service.fleet.signals import Change
from byrote.store.leases import is_free
from byrote.store.tables import firings, states

FIRE, NOTIFY = "fire", "notify"  # workflows
IN_TURN, TOGETHER = "firings in turn", "firings"  # queues, with a partition for each automation
Trigger = Literal["cron", "webhook", "manual"]
Cause = tuple[Trigger, str]  # with what tells one tick, delivery or request from another
Ending = Status | Literal["skipped"]
_IS_OPEN = firings.c.status.in_(OPEN)
_OVERLAP = Said(code="OVERLAP", message="An earlier firing had not ended. Look for its write in the inbox.")


class Difference(BaseModel):
    before: Any
    after: Any


class Firing(BaseModel):
    id: str
    automation: str
    trigger: Trigger
    by: str | None = Field(None, description="The key that dispatched it.")
    status: Literal["queued", "running", "waiting"] | Ending = "queued"
    runs: list[str] = []
    error: Said | None = Field(None, description="Why it did not succeed.")
    answer: str | None = Field(None, description="A prompt's.")
    changes: dict[str, Difference] = Field({}, description="To values that were in the store before.")
    notice: Delivery | None = None
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN


class Underway(Firing):
    """With what only its workers see."""

    key: str
    revision: str
    attempt: int = 0
    at: datetime  # the tick's time, or else when it was accepted
    state: Values | None = None  # the store as it first found it
    writes: list[str] = []  # their keys, each noted before its run is started

    def view(self) -> Firing:
        return Firing(**dict(self))


_COLUMNS = {"id", "automation", "key", "trigger", "by", "revision", "status", "attempt", "notice"}


class Firings:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._database, self._vault = hub, hub.database, hub.database.vault
        self.states = States(hub.database)

    def find(self, *conditions: ColumnElement[bool], limit: int = 1) -> list[Underway]:
        """Newest first."""
        query = select(*(column for column in firings.c if column.name != "event")).where(*conditions)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(firings.c.id.desc()).limit(limit)).all()
        return [self._opened(row) for row in rows]

    def event(self, firing: Firing) -> Any:
        """It is stored as it came, so that its numbers are never rewritten."""
        with self._database.reading() as connection:
            sealed = connection.execute(select(firings.c.event).where(firings.c.id == firing.id)).scalar_one()
        content = parsed(self._vault.open(sealed, f"event of {firing.id}"))
        return content.get("event", {}) if firing.trigger == "manual" else content

    async def wait(self, firing: Underway, seconds: float) -> Underway:
        """Until it ends, or begins to wait for a person."""
        id, was = firing.id, firing.status
        changes = self._hub.changes(f"firing {id}", firing, lambda: self.find(firings.c.id == id)[0], seconds)
        async with aclosing(changes):
            async for firing in changes:
                if firing.status == "waiting" != was:
                    break
                was = firing.status
        return firing

    def add(
        self,
        name: str,
        automation: Automation,
        revision: str,
        cause: Cause,
        event: bytes = b"{}",
        **more: Any,
    ) -> tuple[Underway, bool]:
        """The one firing for this cause, and whether it is new."""
        now, key = datetime.now().astimezone(), self._vault.fingerprint("firing", name, *cause)
        given = {"automation": name, "key": key, "trigger": cause[0], "revision": revision, "at": now} | more
        firing = Underway(id=new_run_id(name), created_at=now, **given)
        most = 0 if firing.trigger == "cron" else self._hub.settings.max_queued - 1
        ahead = select(1).where(_IS_OPEN, firings.c.automation == name).offset(most).limit(1)
        add = self._database.insert(firings).on_conflict_do_nothing(index_elements=["key"])
        with self._hub.signals.change() as change:
            if is_behind := change.connection.scalar(ahead):
                firing.status, firing.error, firing.finished_at = "skipped", _OVERLAP, now
            sealed = {"event": self._vault.seal(event, f"event of {firing.id}"), "created": now.timestamp()}
            if change.connection.execute(add.returning(firings.c.id), self._row(firing) | sealed).first():
                if not is_behind:
                    queue = IN_TURN if automation.takes_turns else TOGETHER
                    self._hub.queues.enqueue(
                        change, FIRE, firing.id, firing.id, queue, queue=queue, part=name
                    )
                elif firing.trigger != "cron":
                    raise Stop("BACKLOG", f"{most + 1:,} firings of {name} are unfinished. Try again later.")
                return firing, True
        return self.find(firings.c.key == key)[0], False

    def begin(self, id: str, worker: str) -> Underway | None:
        """None if it is over, or if a worker that is alive has it. A new attempt fences out the last."""
        free = is_free(firings.c.worker, worker, self._database)
        take = firings.update().where(firings.c.id == id, _IS_OPEN, free).returning(firings)
        with self._database.transaction() as connection:
            taken = take.values(status="running", worker=worker, attempt=firings.c.attempt + 1)
            row = connection.execute(taken).first()
        return self._opened(row) if row else None

    def save(self, firing: Underway, kept: dict[str, bytes]) -> None:
        with self._hub.signals.change() as change:
            self._save(change, firing, kept)

    def finish(
        self, firing: Underway, automation: Automation, status: Ending, values: Values, kept: dict[str, bytes]
    ) -> None:
        """Its ending, what it remembers and its notice are stored together, or not at all."""
        with self._hub.signals.change() as change:
            connection, before = change.connection, firing.state or {}
            try:
                name = self.states.opened_by(connection, self.states.token(firing.id))
            except Stop:
                raise _taken_over() from None
            if values:
                self.states.change(connection, name, lambda stored: stored | values)
            after = automation.state | self.states.read(connection, name)
            changes = {
                key: Difference(before=before[key], after=after.get(key))
                for key in (before if automation.takes_turns else ())
                if before[key] != after.get(key)
            }
            failed = status not in ("success", "skipped")
            occasions = ["always", *["changed"] * bool(changes), *["failed"] * failed]
            tells = automation.notify is not None and not set(automation.notify.when).isdisjoint(occasions)
            ending = {"status": status, "changes": changes, "finished_at": datetime.now().astimezone()}
            self._save(
                change, firing.model_copy(update=ending | {"notice": "pending" if tells else None}), kept
            )
            if tells:
                self._hub.queues.enqueue(change, NOTIFY, f"{firing.id} notice", firing.id)

    def note(self, id: str, notice: Delivery) -> None:
        with self._database.transaction() as connection:
            connection.execute(firings.update().where(firings.c.id == id), {"notice": notice})

    def prune(self, defined: list[str]) -> None:
        """A store goes only once its automation has gone, and so has the last of its firings."""
        before = time.time() - self._hub.settings.keep_days * 86_400
        old = (firings.c.finished < before) & firings.c.notice.is_distinct_from("pending")
        self._hub.runs.artifacts.prune(firings, old)
        unused = states.c.automation.not_in(defined) & states.c.automation.not_in(
            select(firings.c.automation)
        )
        with self._database.transaction() as connection:
            connection.execute(states.delete().where(unused, states.c.changed < before))

    def _save(self, change: Change, firing: Underway, kept: dict[str, bytes]) -> None:
        held = firings.update().where(
            firings.c.id == firing.id, firings.c.attempt == firing.attempt, _IS_OPEN
        )
        if not change.connection.execute(held, self._row(firing)).rowcount:
            raise _taken_over()
        self._hub.runs.artifacts.keep(change.connection, firing.id, kept)
        change.topics.append(f"firing {firing.id}")

    def _row(self, firing: Underway) -> dict[str, Any]:
        journal = firing.model_dump_json(exclude=_COLUMNS).encode()
        return firing.model_dump(include=_COLUMNS) | {
            "journal": self._vault.seal(journal, f"journal of {firing.id}"),
            "finished": firing.finished_at and firing.finished_at.timestamp(),
        }

    def _opened(self, row: Row[Any]) -> Underway:
        journal = self._vault.open_json(row.journal, f"journal of {row.id}")
        return Underway(**journal, **{name: getattr(row, name) for name in _COLUMNS})


def _taken_over() -> SetupError:
    return SetupError("CLAIM_LOST", "Another worker has taken the firing over.")
