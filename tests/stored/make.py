"""Add a workspace as this version stores it: `python -m tests.stored.make`. Those of releases never change.

Its `.byrote` is kept as `state`, since git ignores that name, and its database as SQL.
"""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import byrote
from byrote.store.tables import metadata
from tests.control.stack import Stack

PAID = {"member_id": "1003", "amount": "1.25", "memo": "paid"}
IN_DOUBT = {"member_id": "1005", "amount": "2.50", "memo": "in doubt"}
UNAPPROVED = {"member_id": "1006", "amount": "150.00", "memo": "unapproved"}
AUTOMATION = """\
format: 1
capability: savings_balance
inputs: {member_id: "1002"}
remember: {balance: "{outputs.savings_balance}"}
"""


def fill(stack):
    """Returns what the tests must find again."""
    with patch.dict(os.environ, stack.env), byrote.Workspace(stack.workspace) as workspace:
        workspace.keep_example("savings_balance", {"member_id": "1002"})
        paid = workspace.replay("transfer", PAID, key="paid")
        stack.app.fault("commit_then_error")
        doubt = workspace.replay("blind_transfer", IN_DOUBT, "direct")
    stack.write({"automations/watch.yaml": AUTOMATION})
    key = stack.start().command("keys", "add", "stored", "--scope", "call", "--scope", "operate")[1]["key"]
    api = stack.client(key)
    return {
        "key": key,
        "paid": paid.model_dump(mode="json"),
        "in_doubt": doubt.run_id,
        "lookup": api.run("savings_balance", {"member_id": "1002"}),
        "waiting": api.run("transfer", UNAPPROVED),
        "firing": api.json("POST", "/v1/automations/watch/firings?wait=60", {}),
    }


def keep(workspace, folder):
    shutil.copytree(workspace, folder, ignore=shutil.ignore_patterns(".byrote"))
    state = workspace / ".byrote"
    shutil.copytree(state / "runs", folder / "state/runs", ignore=shutil.ignore_patterns(".gitignore"))
    shutil.copy(state / "encryption.key", folder / "state")
    # DBOS migrates its own tables.
    ours = re.compile(
        rf'(CREATE TABLE|INSERT INTO|CREATE INDEX \S+ ON) "?({"|".join(metadata.tables)}|byrote_version)\b'
    )
    with closing(sqlite3.connect(state / "byrote.db")) as database:
        (folder / "state/byrote.sql").write_text("\n".join(filter(ours.match, database.iterdump())) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        stack = Stack.prepare(home, env={"BYROTE_ENCRYPTION_KEY": ""})
        try:
            facts = fill(stack)
            stack.server.end()
        finally:
            stack.stop()
        keep(stack.workspace, folder := Path(__file__).parent / version("byrote"))
    (folder / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
