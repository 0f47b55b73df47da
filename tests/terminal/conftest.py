import shutil

import pytest

import byrote
from byrote.practice import PASSWORD, PracticeApp
from tests.terminal.teaching import teach_balance, teach_transfer


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    """A workspace in which the lookup and the transfer were taught, and the port that they were taught on."""
    folder = tmp_path_factory.mktemp("green")
    with pytest.MonkeyPatch.context() as patch, PracticeApp() as app, byrote.Workspace(folder) as workspace:
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        teach_balance(workspace, app.terminal_url())
        teach_transfer(workspace, app)
    return folder, app.terminal_url()


@pytest.fixture
def taught(lessons, app, tmp_path):
    """Those two, on a fresh app."""
    folder = shutil.copytree(lessons[0], tmp_path / "taught", ignore=shutil.ignore_patterns(".byrote"))
    (profile,) = (folder / "apps").iterdir()
    profile.write_text(profile.read_text().replace(lessons[1], app.terminal_url()))
    with byrote.Workspace(folder) as workspace:
        yield workspace
