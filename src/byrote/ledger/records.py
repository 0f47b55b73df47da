"""A write's row in the ledger. What was read from the app is sealed."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection

from byrote.store.database import Database
from byrote.store.tables import writes


@dataclass(frozen=True)
class Record:
    run_id: str
    identity: str
    key: str | None
    effect: str
    states: dict[int, str]  # as they stand once its run is over
    notes: dict[str, Any]
    result: dict[str, Any] | None


def newest(database: Database, connection: Connection, *conditions: ColumnElement[bool]) -> Record | None:
    query = writes.select().where(*conditions).order_by(writes.c.changed.desc()).limit(1)
    if (row := connection.execute(query).first()) is None:
        return None
    notes = database.vault.open_json(row.notes, f"notes of {row.run_id}")
    result = row.result and database.vault.open_json(row.result, f"write of {row.run_id}")
    return Record(row.run_id, row.identity, row.key, row.effect, once_ended(row.states), notes, result)


def sealed(
    database: Database,
    run_id: str,
    states: dict[int, str],
    notes: dict[str, Any],
    result: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The columns that change as a write goes on."""
    return {
        "states": states,
        "effect": _effect(states),
        "notes": database.vault.seal_json(notes, f"notes of {run_id}"),
        "result": None if result is None else database.vault.seal_json(result, f"write of {run_id}"),
        "changed": time.time(),
    }


def once_ended(states: Mapping[Any, str]) -> dict[int, str]:
    """The states of a run that is over, in which a step still sending is uncertain."""
    return {int(step): "uncertain" if state == "sending" else state for step, state in states.items()}


def _effect(states: dict[int, str]) -> str:
    if {"sending", "uncertain"} & set(states.values()):
        return "unsettled"
    return "made" if "made" in states.values() else "none"
