"""Serving a git branch."""

import secrets

from tests.control.client import lookup
from tests.control.features import features_of
from tests.control.lessons import files_of
from tests.control.processes import until
from tests.repository import Repository

feature = features_of(
    "service/git/synced.py", "service/git/remote.py", "service/fleet/served.py", "service/api/sync.py"
)
SYNC = "/v1/sync"
BALANCE = "capabilities/savings_balance/v1.yaml"
DAILY = "format: 1\ncron: 0 6 * * *\ncapability: savings_balance\ninputs: {member_id: 1002}\n"


def _automations(stack):
    return [each["name"] for each in stack.api.json("GET", "/v1/automations")["automations"]]


@feature("sync.folder", f"GET {SYNC}", f"POST {SYNC}")
def test_only_an_admin_may_ask_for_a_pull(service):
    assert service.api.refusal("POST", SYNC) == service.caller().refusal("GET", SYNC) == (403, "FORBIDDEN")
    assert service.caller("admin").json("POST", SYNC)["source"] == "folder"


@feature("sync.last-good", f"GET {SYNC}", f"POST {SYNC}")
def test_the_last_good_commit_is_served_whatever_follows_it(prepare, tmp_path):
    repository, password = Repository(tmp_path / "remote"), secrets.token_hex(8)
    with repository.served(f"deploy:{password}") as remote:
        url = remote.url.replace("//", f"//deploy:{password}@")
        stack = prepare(
            env={"BYROTE_GIT_URL": url, "BYROTE_GIT_FOLDER": "bank", "BYROTE_GIT_EVERY_SECONDS": "1"}
        )
        taught = files_of(stack.workspace)
        stack.write(dict.fromkeys(taught))

        def commit(files):
            return repository.commit({f"bank/{path}": content for path, content in files.items()})

        first = commit(taught)
        admin = stack.start().caller("admin")
        assert (admin.json("GET", SYNC)["commit"], admin.json("GET", SYNC)["remote"]) == (first, remote.url)
        good = commit({"automations/daily.yaml": DAILY})
        assert until(lambda: _automations(stack), "the timer") == ["daily"]
        for path, content, cause in (
            ("apps/teller.yaml", "name: [", "apps/teller.yaml cannot be used"),
            ("capabilities/savings_balance/v2.yaml", "steps: 1", "v2.yaml cannot be used"),
            (BALANCE, taught[BALANCE].replace(b"Savings", b"Checking"), "has changed since approval"),
            (BALANCE, None, "approves a version that is missing"),
            ("automations/bad.yaml", DAILY.replace("savings_balance", "gone"), "no capability 'gone'"),
            ("automations/bad.yaml", DAILY.replace("member_id", "member"), "'member' does not exist"),
        ):
            bad, status = commit({path: content}), admin.json("POST", SYNC)
            assert (status["commit"], status["refused_commit"]) == (good, bad)
            assert cause in status["error"]["message"] and str(tmp_path) not in status["error"]["message"]
            repository.git("reset", "--hard", good)
        assert admin.json("POST", SYNC)["error"] is None

        remote.credentials = "changed"
        if not stack.is_on_postgresql:  # a start is slow, and the code is the same
            stack.restart(hard=True)
        status = admin.json("POST", SYNC)
        assert (status["commit"], status["error"]["code"]) == (good, "GIT") and password not in str(status)
        assert stack.api.run(*lookup())["status"] == "success" and _automations(stack) == ["daily"]
        assert stack.places_holding(password.encode()) == []

        remote.credentials = f"deploy:{password}"
        last = commit({"automations/daily.yaml": None})
        assert admin.json("POST", SYNC)["commit"] == last and _automations(stack) == []
        schedules = "dbos." * stack.is_on_postgresql + "workflow_schedules"
        assert stack.rows(f"SELECT * FROM {schedules}") == []
