"""What each release stored still opens whole. Only copies are touched."""

import json
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

import byrote
from byrote.evidence.walkthrough import walkthrough
from tests.control.stack import Stack
from tests.stored.make import PAID

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json"))
CENTURY = 36_500  # days, so that nothing is past its keeping
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def restore(release, root):
    shutil.copytree(release, root)
    state = (root / "state").rename(root / ".byrote")
    with closing(sqlite3.connect(state / "byrote.db")) as database:
        database.executescript((state / "byrote.sql").read_text())
    return json.loads((root / "facts.json").read_text())


def holds(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_this_version_has_its_workspace():
    assert version("byrote") in [release.name for release in RELEASES], "Run `python -m tests.stored.make`."


@each_release
def test_capabilities_records_and_the_ledger(release, tmp_path, app):
    facts = restore(release, tmp_path / "old")
    with byrote.Workspace(tmp_path / "old", keep_days=CENTURY) as workspace:
        library = workspace.library
        assert all(library.approved(name).standings for name in library.names())
        assert library.checks("savings_balance").examples[0].inputs == {"member_id": "1002"}

        again = workspace.replay("transfer", PAID, key="paid")
        assert holds(again.model_dump(mode="json"), facts["paid"])
        assert [write.run_id for write in workspace.unsettled()] == [facts["in_doubt"]]
        for run in (facts["paid"], facts["lookup"]):
            record = workspace.runs.load(run["run_id"])
            assert record.result["outputs"] == run["outputs"]
            assert run["run_id"] in walkthrough(record)

        lookup = workspace.replay("savings_balance", {"member_id": "1002"}, url=app.url())
        assert lookup.outputs == facts["lookup"]["outputs"]


@each_release
def test_the_service(release, tmp_path):
    forever = {"BYROTE_KEEP_DAYS": str(CENTURY), "BYROTE_APPROVAL_HOURS": str(CENTURY * 24)}
    stack = Stack.prepare(tmp_path, env={"BYROTE_ENCRYPTION_KEY": "", **forever})
    try:
        shutil.rmtree(stack.workspace)
        facts = restore(release, stack.workspace)
        api = stack.start().client(facts["key"])
        assert holds(api.look(facts["lookup"]), facts["lookup"])
        assert holds(api.look(facts["waiting"]), facts["waiting"])
        assert holds(api.json("GET", f"/v1/firings/{facts['firing']['id']}"), facts["firing"])
        remembered = api.json("GET", "/v1/automations/watch/state")["values"]
        assert remembered == {"balance": facts["lookup"]["outputs"]["savings_balance"]}
        assert stack.api.act(facts["waiting"], "deny")["error"]["code"] == "DENIED"
    finally:
        stack.stop()
