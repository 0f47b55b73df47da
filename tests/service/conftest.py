import shutil
from itertools import count

import pytest

import byrote
from byrote.capability.profile import Profile
from byrote.practice import PASSWORD, PracticeApp
from tests.teaching import teach_balance, teach_transfer

in_credit = (str(number) for number in count(1010) if number % 10 not in (4, 9))


class Branch:
    """A workspace of its own, and a member whom no other test has touched."""

    def __init__(self, folder, app):
        self.folder, self.app, self.member = folder, app, next(in_credit)
        self.payment = {"member_id": self.member, "amount": "7.25", "memo": "rent"}

    @property
    def paid(self):
        return [str(each.amount) for each in self.app.bank().transfers if each.member == self.member]

    def approve_up_to(self, amount):
        with byrote.Workspace(self.folder) as workspace:
            profile = workspace.library.plan("transfer").profile.model_dump()
            profile["policy"]["standing_approvals"] = {"transfer": {"amount": {"max": amount}}}
            workspace.library.save_profile(Profile.model_validate(profile))
            workspace.approve("transfer")


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with PracticeApp() as app:
        with pytest.MonkeyPatch.context() as patch, byrote.Workspace(folder) as workspace:
            patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
            teach_balance(workspace, app, engine="direct")
            teach_transfer(workspace, app, engine="direct")
        yield folder, app


@pytest.fixture
def branch(taught, tmp_path, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    shutil.copytree(taught[0], tmp_path / "workspace", ignore=shutil.ignore_patterns(".byrote"))
    return Branch(tmp_path / "workspace", taught[1])
