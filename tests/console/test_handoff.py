"""Control, audit, resuming and learning, on small sites."""

import json
import os
import re
import subprocess
import sys
from io import StringIO

import pytest

from byrote.console import Prompt
from tests.console.people import Person, Viewer, eyes
from tests.desk import form, record
from tests.site import Reply, Site, redirect

SEARCH = "<form action=/member><label>Member <input name=id></label> <button>Search</button></form>"
SURVEY = "<h1>Survey</h1><p>Please rate this system.</p>"


@pytest.fixture
def lookup(desk):
    desk.pages |= {"/": SEARCH, "/member": record}
    teacher = desk.teach({"member": "1200"})
    teacher.fill("Member", "{member}")
    teacher.click("Search")
    teacher.read("balance", "12.00", "money")
    desk.save()
    return desk


def stuck(desk, attended, **inputs):
    attended.start(desk.workspace.replay, desk.name, inputs or {"member": "3400"}, "browser", yes=True)
    return attended.person()


def evidence(desk, result):
    return desk.workspace.runs.load(result.run_id).model_dump_json()


def test_one_operator_at_a_time_and_only_with_the_token(lookup, attended):
    lookup.pages["/member"] = SURVEY
    ann = stuck(lookup, attended)
    state = ann.state()
    assert (state["step"], state["seen"], state["holder"]) == (3, "Please rate this system.", "Ann")
    assert ann.fetch(path="/picture")[1].startswith(b"\xff\xd8")
    assert ann.fetch(Authorization="Bearer wrong")[0] == 401
    assert ann.fetch(Origin="http://example.test")[0] == ann.fetch(Host="example.test")[0] == 403
    assert [ann.fetch(bad)[0] for bad in (b"{", b"[]", {"do": "fly"}, {"do": "move", "x": "left"})] == [
        400
    ] * 4

    hits, key = len(lookup.site.hits), ann.lease
    ann.lease = ""
    assert (ann.refused("take", value="Bo"), ann.refused("resume")) == ("HELD", "NOT_IN_CONTROL")
    ann.do("release", lease=key)
    bo = ann.do("take", value="Bo")["lease"]
    assert ann.refused("resume", lease=key) == "NOT_IN_CONTROL"
    ann.do("note", lease=bo, value="ask the branch")
    ann.do("abort", lease=bo)
    result = attended.result()
    assert (result.error.code, len(lookup.site.hits)) == ("ABORTED", hits)
    assert "Bo noted: ask the branch" in evidence(lookup, result)
    assert ann.refused("take") == "ENDED"


def test_a_webhook_is_told_and_the_wait_has_a_limit(lookup, attended, monkeypatch):
    lookup.pages["/member"] = SURVEY
    with Site({"/hook": ""}) as hooks:
        monkeypatch.setenv("BYROTE_HANDOFF_WEBHOOK", hooks.url("/hook"))
        monkeypatch.setenv("BYROTE_HANDOFF_WEBHOOK_SECRET", "whsec_" + "c2VjcmV0" * 4)
        attended.start(
            lookup.workspace.replay, lookup.name, {"member": "3400"}, budget={"handoff_seconds": "2"}
        )
        link = attended.link()
        assert attended.result().error.code == "HANDOFF_TIMEOUT"
    (hit,) = hooks.hits
    assert (json.loads(hit.body)["data"]["link"], hit.headers["webhook-signature"][:3]) == (link, "v1,")


def test_an_outcome_needs_nobody(lookup, attended):
    attended.start(lookup.workspace.replay, lookup.name, {"member": "9900"})
    assert attended.result().outcome.code == "NOT_FOUND"


def test_a_run_left_on_another_record_starts_again(lookup, attended):
    lookup.pages["/member"] = SURVEY + "<a href=/member?id=5600>Last viewed</a>"
    person = stuck(lookup, attended)
    lookup.pages["/member"] = record
    person.click("Last viewed")
    person.do("resume")
    assert attended.result().outputs == {"balance": "34.00"}
    assert lookup.workspace.library.versions(lookup.name) == [1]


def test_a_step_that_was_done_by_hand_is_mended(lookup, attended):
    lookup.pages["/"] = (
        "<form id=f action=/member><label>Member <input name=id></label></form>"
        "<p><a href=/help>Help</a> <a href=# onclick='f.submit()'>Retrieve</a>"
    )
    person = stuck(lookup, attended)
    person.click("Retrieve")
    person.do("resume")
    assert attended.result().outputs == {"balance": "34.00"}
    lookup.workspace.approve(lookup.name)
    assert lookup.outputs(member="5600") == {"balance": "56.00"}


def test_an_output_that_was_pointed_at_is_mended(lookup, attended):
    lookup.pages["/member"] = lambda hit: record(hit).replace(
        "<tr><td>Balance:", "<tr><td>Fee:<td>1.00<tr><td>Funds:"
    )
    person = stuck(lookup, attended)
    person.do("read", ref=person.ref("34.00"), value="balance")
    person.do("resume")
    assert attended.result().outputs == {"balance": "34.00"}
    lookup.workspace.approve(lookup.name)
    assert lookup.outputs(member="5600") == {"balance": "56.00"}


def test_an_outcome_is_learned(lookup, attended):
    lookup.pages["/member"] = lambda hit: f"<p>Member {hit.query['id']} is with the auditors.</p>"
    person = stuck(lookup, attended)
    person.do("outcome", ref=person.ref("Member 3400 is with the auditors."), value="IN_AUDIT")
    assert attended.result().outcome.code == "IN_AUDIT"
    lookup.workspace.approve(lookup.name)
    assert lookup.replay(member="5600").outcome.code == "IN_AUDIT"


def test_a_second_factor_is_passed_and_never_recorded(desk, attended, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "open-sesame")
    sign_in = "<form method=post action=/in><label>Password <input type=password name=p></label>"
    sign_in += "<button>Sign in</button></form>"
    enter = redirect("/", headers={"Set-Cookie": "in=1"})
    desk.pages |= {
        "/": lambda hit: SEARCH if hit.headers["Cookie"] else sign_in,
        "/in": enter,
        "/member": record,
    }
    teacher = desk.teach({"member": "1200"}, secrets=["password"])
    teacher.fill("Password", "{password}")
    teacher.click("Sign in")
    teacher.fill("Member", "{member}")
    teacher.click("Search")
    teacher.read("balance", "12.00", "money")
    desk.save()
    desk.workspace._wait(desk.workspace._inner.replayer.pool.forget(desk.app))
    desk.pages["/in"] = (
        "<form method=post action=/code><label>Verification code <input name=c></label>"
        "<button>Verify</button></form>"
    )
    desk.pages["/code"] = lambda hit: enter if hit.form["c"] == "481516" else Reply("No", 403)

    person = stuck(desk, attended)
    assert person.state()["code"] == "CODE_NEEDED"
    for key in ("Tab", *"481516", "Enter"):
        person.do("key", value=key)
    person.do("resume")
    result = attended.result()
    assert result.outputs == {"balance": "34.00"}
    assert 'typed *** into "Verification code"' in person.state()["audit"][1]
    assert "481516" not in evidence(desk, result) + str(person.state())
    assert desk.outputs(engine="browser", member="5600") == {"balance": "56.00"}  # the session is kept


def test_a_form_whose_token_lapsed_is_reopened(desk, attended):
    tokens = iter(range(100))
    valid, covers = [], []

    def page(_):
        valid[:] = [str(next(tokens))]
        return form(f"<input type=hidden name=tok value={valid[0]}><label>Memo <input name=memo></label>") + (
            covers.pop() if covers else ""
        )

    desk.pages["/"] = page
    desk.teach({"memo": "first"}).fill("Memo", "{memo}")
    desk.submit()
    covers[:] = [
        "<div style='position:fixed;inset:0;background:#fff'>Tip of the day "
        "<button onclick='parentNode.remove()'>Close</button></div>"
    ]
    person = stuck(desk, attended, memo="second")
    valid[:] = ["lapsed"]
    person.click("Close")
    person.do("resume")
    assert attended.result().status == "success"
    assert [hit.form for hit in desk.site.to("/save")] == [{"tok": valid[0], "memo": "second"}]


def test_the_page_works_popups_and_prompts_under_the_policy(lookup, attended, page):
    profile = lookup.root / "apps" / f"{lookup.app}.yaml"
    profile.write_text(profile.read_text() + "policy:\n  never_touch: [Purge, Limit]\n")
    lookup.workspace.approve(lookup.name)
    lookup.pages["/member"] = (
        f"{SURVEY}<button onclick=\"fetch('/purge')\">Purge</button>"
        "<label>Limit <input oninput=\"fetch('/purge')\"></label>"
        "<button onclick=\"window.open('/terms')\">Terms</button>"
    )
    lookup.pages["/terms"] = (
        "<button onclick=\"opener.location='/member?id=3400&by='+prompt('Initials');"
        'window.close()">Read</button>'
    )
    attended.start(lookup.workspace.replay, lookup.name, {"member": "3400"}, "browser")
    viewer = Viewer(page, attended.link(), eyes(lookup.workspace, attended))
    viewer.click("Purge")
    page.get_by_text('never to touch "Purge"').wait_for()
    viewer.click("Limit")
    page.keyboard.type("5")
    page.get_by_text('never to touch "Limit"').wait_for()
    lookup.pages["/member"] = record
    viewer.click("Terms")
    viewer.logged('clicked "Terms"')
    viewer.click("Read")
    page.get_by_label("Initials").fill("AB")
    page.keyboard.press("Enter")
    viewer.logged("answered OK")
    viewer.press("Resume")
    assert attended.result().outputs == {"balance": "34.00"}
    assert (lookup.site.to("/member")[-1].query["by"], lookup.site.to("/purge")) == ("AB", [])


def test_at_a_terminal(lookup):
    lookup.pages["/member"] = lambda hit: (
        record(hit) if "seen" in hit.query else SURVEY + "<a href='?id=3400&seen=1'>Skip</a>"
    )
    reading, writing = os.pipe()
    os.write(writing, b"dance\nclick e99\nclick e3\nresume\n")
    shown = StringIO()
    with os.fdopen(reading) as keyboard, os.fdopen(writing, "w"):
        result = lookup.workspace.replay(lookup.name, {"member": "3400"}, handoff=Prompt(keyboard, shown))
    assert result.outputs == {"balance": "34.00"}
    assert '[e3 link "Skip"]' in shown.getvalue()
    assert "UNKNOWN_REF" in shown.getvalue()


def test_the_command_prints_one_link_and_one_result(lookup):
    lookup.pages["/member"] = SURVEY
    line = [sys.executable, "-m", "byrote", "--workspace", lookup.root, "replay", lookup.name, "--json"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*line, "--param", "member=3400", "--handoff", "console", "--budget", "handoff_seconds=30"], **pipes
    ) as command:
        link = next(text.strip() for text in command.stderr if text.startswith("http"))
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\S*token=\w{48}", link)
        person = Person(link)
        person.lease = person.do("take")["lease"]
        lookup.pages["/member"] = record
        person.do("resume")
        assert json.loads(command.stdout.read())["outputs"] == {"balance": "34.00"}
    assert command.returncode == 0


def test_a_person_finishes_what_the_explorer_could_not(desk, attended):
    desk.pages |= {
        "/": "<label>Member <input onkeydown=\"if(event.key=='F8')location='/member?id='+value\"></label>",
        "/member": record,
    }
    how = {"expect": {"balance": "12.00"}, "app": desk.app}
    attended.start(
        desk.workspace.discover, desk.name, desk.site.url(), "Find a balance", {"member": "1200"}, **how
    )
    person = attended.person()
    person.enter("Member", "1200")
    person.enter("Member", "F8", "press")
    person.do("read", ref=person.ref("12.00"), value="balance", type="money")
    person.do("resume")
    attended.result()
    desk.workspace.approve(desk.name)
    assert desk.outputs(member="5600") == {"balance": "56.00"}


def test_the_demo_hands_over():
    line = [sys.executable, "-m", "byrote", "demo", "--handoff", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
        person = Person(next(text.strip() for text in command.stderr if text.startswith("http")))
        person.lease = person.do("take")["lease"]
        person.click("OK")
        person.do("resume")
        replays = json.loads(command.communicate()[0])["replays"]
    assert [(run["case"], run["correct"]) for run in replays[-2:]] == [("handoff", True), ("learned", True)]


def test_an_operators_own_password_is_neither_kept_nor_learned(lookup, attended):
    gate = (
        "<p>A supervisor must unlock this.</p><form method=post action=/unlock>"
        "<label>Supervisor <input type=password name=p></label><button>Continue</button></form>"
    )
    lookup.pages |= {"/member": gate, "/unlock": lambda hit: record(hit, "3400") + hit.form["p"]}
    person = stuck(lookup, attended)
    shown = person.enter("Supervisor", "correct{horse}")
    shown |= person.click("Continue", effect="read")
    person.do("resume")
    result = attended.result()
    assert (result.outputs, lookup.site.to("/unlock")[0].form) == (
        {"balance": "34.00"},
        {"p": "correct{horse}"},
    )
    assert "horse" not in evidence(lookup, result) + str(shown) + str(person.state())
    assert lookup.workspace.library.versions(lookup.name) == [1]
