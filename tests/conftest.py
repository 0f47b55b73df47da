import pytest

import byrote
from byrote.practice import PASSWORD, PracticeApp
from tests.desk import desk, shared_workspace  # noqa: F401


@pytest.fixture
def workspace(tmp_path):
    with byrote.Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    with PracticeApp() as running:
        yield running
