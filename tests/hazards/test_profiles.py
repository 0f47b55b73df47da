"""Which profile a task is saved under, and how a run is pointed at another installation."""

import pytest

from byrote.errors import UsageError
from tests.hazards.office import (
    PASSWORD,
    Office,
    answer,
    edit_profile,
    keep,
    replay,
    sign_in,
    start,
    teach,
)


@pytest.fixture
def branch():
    """Another installation, in a folder, with other balances."""
    with Office("/north") as site:
        site.balances["4712"] = "7.77"
        yield site


@pytest.mark.parametrize(("first", "second"), [("/", "/"), ("/login", "/desk"), ("/desk", "/login")])
def test_a_second_capability_shares_the_profile(workspace, office, first, second):
    earlier = teach(workspace, office.url(first))
    assert teach(workspace, office.url(second), "again").profile == earlier.profile
    assert [answer(replay(workspace, name=name)) for name in ("balance", "again")] == ["-45.10"] * 2


def test_a_deep_link_shares_a_sign_in_whose_form_gains_a_field(workspace, office):
    earlier = teach(workspace, office.url("/login"))
    office.signed_out = lambda hit: office.login_page.replace(
        "<button", "<input type=hidden name=back value=x><button"
    )
    assert teach(workspace, office.url("/desk"), "again").profile == earlier.profile
    assert (answer(replay(workspace, name="again")), office.attempts[-1]["back"]) == ("-45.10", "x")


@pytest.mark.parametrize("folder", ["", "/south"])
def test_two_apps_on_one_host_keep_apart(workspace, office, branch, folder):
    office.mount(folder)
    office.mount("/hr")
    one, other = teach(workspace, office.url(f"{folder}/")), teach(workspace, office.url("/hr/"), "staff")
    assert one.profile.name != other.profile.name
    assert teach(workspace, office.url("/hr/desk"), "more").profile == other.profile
    for name, place in (("balance", folder), ("staff", "/hr")):
        assert (answer(replay(workspace, name=name)), office.hits[-1].path) == ("-45.10", f"{place}/account")
    assert answer(replay(workspace, name="staff", url=branch.url("/north/"))) == "7.77"


def test_another_user_gets_a_profile_of_their_own(workspace, office):
    office.passwords["kdale"] = PASSWORD
    users = {"balance": "jmoss", "theirs": "kdale", "theirs_too": "kdale"}
    for name, user in users.items():
        teach(workspace, office.url(), name, user)
    assert [profile.name for profile in workspace.library.profiles()] == ["office-2", "office"]
    for name, user in users.items():
        assert answer(replay(workspace, name=name)) == "-45.10"
        assert office.sessions[office.token(office.hits[-1])] == user


def test_url_replaces_the_page_that_teaching_started_from(workspace, office, branch):
    teach(workspace, office.url("/login"))
    teach(workspace, office.url("/desk?site=1"), "from_desk")
    teacher = sign_in(start(workspace, office.url("/account?id=4711&site=1")))
    teacher.drive.restart()
    teacher.read("balance", "120.50", "money")
    keep(workspace, teacher, "deep")
    branch.pages["/north/counter"] = branch.pages["/north/desk"]
    for name, given, opened in (
        ("balance", "/north/login", ("/north/login", {})),
        ("balance", "/north/", ("/north/", {})),
        ("from_desk", "/north/desk?site=2", ("/north/desk", {"site": "2"})),
        ("from_desk", "/north/counter?site=3", ("/north/counter", {"site": "3"})),
        ("from_desk", "/north/", ("/north/desk", {"site": "1"})),
        ("deep", "/north/account?id=4711&site=2", ("/north/account", {"id": "4712", "site": "2"})),
    ):
        office.hits.clear()
        branch.hits.clear()
        assert answer(replay(workspace, name=name, url=branch.url(given))) == "7.77", given
        assert ((branch.hits[0].path, branch.hits[0].query), office.hits) == (opened, [])


def test_url_for_a_start_whose_path_holds_an_input(workspace, office, branch):
    for site, folder in ((office, ""), (branch, "/north")):
        site.pages |= {f"{folder}/accounts/{key}": site.record(key) for key in site.balances}
    teacher = start(workspace, office.url("/accounts/4711"), secrets=[])
    teacher.read("balance", "120.50", "money")
    assert keep(workspace, teacher).capability.start == "accounts/{account}"
    for given in ("/north/", "/north/accounts/4711"):
        assert answer(replay(workspace, url=branch.url(given))) == "7.77"
    assert answer(replay(workspace, url=office.origin)) == "-45.10"


def test_a_tenant_has_its_own_secrets_and_can_only_tighten(workspace, office, branch, monkeypatch):
    teach(workspace, office.url())
    branch.passwords["jmoss"] = "N0rthern-pass"
    monkeypatch.setenv("BYROTE_SECRET_NORTH_PASSWORD", "N0rthern-pass")
    north = {
        "url": branch.url("/north/"),
        "secrets": {"password": "north_password"},
        "policy": {"limits": {"account": {"min": 4712, "max": 9999}}},
    }
    tenants = {"default": {"url": office.url()}, "north": north}
    edit_profile(workspace, tenants=tenants, policy={"limits": {"account": {"max": 4712}}})
    for place in ({"tenant": "north"}, {"url": branch.url("/north/desk")}):
        answers = [answer(replay(workspace, key, **place)) for key in ("4711", "4712", "4713")]
        assert answers == ["POLICY", "7.77", "POLICY"]
    assert answer(replay(workspace, "4711")) == "120.50"
    assert {attempt["password"] for attempt in branch.attempts} == {"N0rthern-pass"}
    with pytest.raises(UsageError, match="origins"):
        path = workspace.root / "apps/office.yaml"
        loosened = north | {"policy": {"origins": [office.origin]}}
        path.write_text(str({"format": 1, "name": "office", "tenants": {"north": loosened}}))
        replay(workspace, tenant="north")
