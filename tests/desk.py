"""Teach and replay against a small site. A module's tests share one workspace, and so one browser."""

from itertools import count

import pytest

import byrote
from tests.site import Site
from tests.teaching import Teacher

_numbers = count(1)
SAVED = "<p class=msg>Saved.</p>"


def form(fields, head=""):
    return f"{head}<form method=post action=/save>{fields}<p><button id=save>Save</button></form>"


class Desk:
    def __init__(self, root, workspace, site):
        self.root = root
        self.workspace, self.site, self.pages = workspace, site, site.pages
        self.name = self.app = f"task{next(_numbers)}"

    def teach(self, params, path="/", **setting):
        drive = self.workspace.drive(self.site.url(path), params, allow_writes=True, app=self.app, **setting)
        self.teacher = Teacher(drive)
        return self.teacher

    def save(self, name=None):
        self.teacher.drive.save(name or self.name)
        self.capability = self.workspace.approve(name or self.name).capability
        self.site.hits.clear()

    def submit(self):
        self.teacher.click("Save")
        self.save()

    def replay(self, seconds=None, engine="auto", **inputs):
        self.site.hits.clear()
        budget = {"step_seconds": str(seconds)} if seconds else {}
        return self.workspace.replay(
            self.name, inputs, engine=engine, yes=True, key=f"key{next(_numbers)}", budget=budget
        )

    def outputs(self, **inputs):
        result = self.replay(**inputs)
        assert result.status == "success", result.error or result.outcome
        return result.outputs

    def written(self, **inputs):
        """The one form that the server receives from a successful replay."""
        self.outputs(**inputs)
        (hit,) = self.site.to("/save")
        return hit.form

    def stop(self, **inputs):
        """The error of a replay that fails with nothing written."""
        result = self.replay(**inputs)
        assert (result.status, self.site.to("/save")) == ("failure", []), result
        return result.error

    @property
    def verbs(self):
        return [step.do for step in self.capability.steps]


@pytest.fixture(scope="module")
def shared_workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    with byrote.Workspace(root) as opened:
        yield root, opened


@pytest.fixture
def desk(shared_workspace):
    with Site({"/save": SAVED}) as site:
        desk = Desk(*shared_workspace, site)
        yield desk
        if hasattr(desk, "teacher"):
            desk.teacher.drive.stop()


def record(hit, number=None):
    """A member's page. Its balance is its number in cents."""
    number = number or hit.query["id"]
    if number.startswith("9"):
        return "<p>No such member.</p>"
    return f"<h1>Member {number}</h1><table><tr><td>Balance:<td>{int(number) / 100:.2f}</table>"
