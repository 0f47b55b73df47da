"""A shared site, and the differential test: what `auto` answers with no browser, the browser must too."""

from pathlib import Path

import pytest

import byrote
from tests.hazards.office import PASSWORD, Office
from tests.site import Site


@pytest.fixture
def office(monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    with Office() as site:
        yield site


def answer(result):
    return result.status, result.outcome and result.outcome.code, result.outputs


@pytest.fixture(autouse=True)
def compared_with_the_browser(monkeypatch):
    replay = byrote.Workspace.replay

    def compared(workspace, name, inputs=None, engine="auto", **options):
        result = replay(workspace, name, inputs, engine, **options)
        if (engine, result.engine) == ("auto", "direct") and not (result.writes or result.error):
            with Site.unrecorded():
                again = replay(workspace, name, inputs, "browser", **options)
            files = workspace.library.plan(name).capability.outputs
            for output in (each for each in result.outputs if files[each].type == "file"):
                assert Path(result.outputs[output]).read_bytes() == Path(again.outputs[output]).read_bytes()
                again.outputs[output] = result.outputs[output]
            assert answer(result) == answer(again), again.error
        return result

    monkeypatch.setattr(byrote.Workspace, "replay", compared)
