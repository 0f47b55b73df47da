"""How a capability earns the direct engine, and what `auto` does once it has."""

import hashlib

import pytest

import byrote
from byrote.capability.explain import explain
from byrote.practice import PASSWORD, PracticeApp
from byrote.practice.mutate import MUTATIONS, mutate
from tests.desk import SAVED, form, record
from tests.site import Reply, redirect
from tests.teaching import teach_balance, teach_transfer

SEARCH = "<form action=/member><label>Number <input name=id></label><button>Search</button></form>"


def answer(result):
    return result.status, result.outcome and result.outcome.code, result.outputs


def teach(desk, first_page=SEARCH, clicks=("Search",), before=()):
    desk.pages.setdefault("/member", record)
    desk.pages["/"] = first_page
    teacher = desk.teach({"id": "1002"})
    for name in before:
        teacher.click(name)
    teacher.fill("Number", "{id}")
    for name in clicks:
        teacher.click(name, effect="read")
    teacher.read("balance", "10.02", "money")
    desk.save()
    return explain(desk.workspace.library.plan(desk.name))


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        PracticeApp() as app,
        byrote.Workspace(tmp_path_factory.mktemp("practice")) as workspace,
    ):
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        teach_balance(workspace, app)
        yield workspace, app


def test_a_plain_lookup_runs_without_a_browser(practice):
    workspace, _ = practice
    assert "runs without a browser" in explain(workspace.library.plan("savings_balance"))
    for member in ("1001", "1003", "9999"):
        auto, browser = (
            workspace.replay("savings_balance", {"member_id": member}, e) for e in ("auto", "browser")
        )
        assert (auto.engine, auto.recoveries, answer(auto)) == ("direct", [], answer(browser))
    stored = (workspace.root / "capabilities/savings_balance/v1.direct.yaml").read_text()
    assert "127.0.0.1" not in stored and PASSWORD not in stored


@pytest.mark.parametrize(("seed", "mutations"), [*enumerate([m] for m in MUTATIONS), (9, MUTATIONS[:-1])])
def test_on_a_redesigned_app_auto_answers_as_the_browser_does(practice, seed, mutations):
    workspace, _ = practice
    with PracticeApp(skins={"north": mutate(seed, mutations, "lookup")}) as changed:
        for member in ("1003", "9999"):
            auto, browser = (
                workspace.replay(
                    "savings_balance",
                    {"member_id": member},
                    engine,
                    url=changed.url(),
                    budget={"step_seconds": "3"},
                )
                for engine in ("auto", "browser")
            )
            assert answer(auto) == answer(browser)


def test_a_write_goes_direct_only_once_that_is_approved(practice):
    workspace, app = practice
    teach_transfer(workspace, app)
    assert len(app.bank().transfers) == 1  # the comparison sent nothing
    inputs = {"member_id": "1001", "amount": "1.25", "memo": "rent"}
    assert workspace.replay("transfer", inputs, yes=True, key="a").engine == "browser"
    workspace.approve("transfer", direct_writes=True)
    result = workspace.replay("transfer", inputs, yes=True, key="b")
    assert (result.engine, [write.effect for write in result.writes]) == ("direct", ["verified"])
    assert [each.reference for each in app.bank().transfers[2:]] == [result.outputs["reference"]]


def test_a_new_outcome_keeps_the_verdict_and_an_edit_voids_it(desk):
    desk.pages["/member"] = lambda hit: "<p>Access denied.</p>" if hit.query["id"] == "1007" else record(hit)
    teach(desk)
    desk.workspace.outcome(desk.name, "DENIED", {"id": "1007"})
    desk.workspace.approve(desk.name)
    assert [desk.replay(id=each).engine for each in ("1007", "1003")] == ["direct", "direct"]

    path = desk.root / f"capabilities/{desk.name}/v2.yaml"
    path.write_text(path.read_text() + "description: Edited\n")
    desk.workspace.approve(desk.name)
    assert desk.replay(id="1003").engine == "browser"
    desk.workspace.keep_example(desk.name, {"id": "1003"})
    assert [each.needs_browser for each in desk.workspace.check(desk.name, times=1)] == [None]
    assert desk.replay(id="1004").engine == "direct"


FORM = "<form name=f action=/member><label>Number <input name=id></label>{}</form>"
POST_BACK = """<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT><script>
function __doPostBack(t, a) { if (t) { f.__EVENTTARGET.value = t; f.__EVENTARGUMENT.value = a; f.submit(); } }
</script><a href="javascript:__doPostBack('ctl0$find','')">Search</a>"""
SIMPLE = {
    "submit": '<input type=button value=Search onclick="this.form.submit()">',
    "literal": """<input type=hidden name=op>
        <a href=# onclick="document.f.op.value='find'; document.f.submit(); return false">Search</a>""",
    "function": """<input type=hidden name=op id=op><span onclick="go('find')">Search</span><script>
        function go(op) { document.getElementById('op').value = op; document.forms[0].submit(); }</script>""",
    "post back": POST_BACK,
    "no effect": "<button onclick=\"this.style.color='red'\">Search</button>",
}


@pytest.mark.parametrize("kind", SIMPLE)
def test_a_script_that_does_one_simple_thing_qualifies(desk, kind):
    assert "runs without a browser" in teach(desk, FORM.format(SIMPLE[kind]))
    result = desk.replay(id="1003")
    assert (result.engine, result.outputs) == ("direct", {"balance": "10.03"})


def test_a_menu_a_scripted_address_and_a_confirm_qualify(desk):
    desk.pages["/find"] = FORM.format("<button onclick=\"return confirm('Look it up?')\">Search</button>")
    menu = """<div onclick="document.getElementById('m').style.display=''">Members</div>
        <div id=m style="display:none"><span onclick="location.href='/find'">Inquiry</span></div>"""
    assert "runs without a browser" in teach(desk, menu, ("Search", "OK"), before=("Members", "Inquiry"))
    result = desk.replay(id="1003")
    assert (result.engine, result.outputs) == ("direct", {"balance": "10.03"})


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("fetch('/notices').then(r => r.text()).then(t => document.title = t)", "GET /notices"),
        ("if (cell.textContent < 0) cell.textContent = 'overdrawn'", "a script works on it"),
    ],
)
def test_show_says_why_it_needs_the_browser(desk, script, why):
    desk.pages["/notices"] = "none"
    desk.pages["/member"] = lambda hit: (
        record(hit).replace(":<td>", ":<td id=cell>") + f"<script>{script}</script>"
    )
    assert why in teach(desk)
    result = desk.replay(id="1003")
    assert (result.engine, result.recoveries) == ("browser", [])


def signing_in(desk, monkeypatch, expected, script="", refusal=""):
    """Teach behind a sign-in. Returns the passwords that the server is sent, as they arrive."""
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "open sesame")
    page = "<form method=post action=/login><label>Password <input type=password name=pw></label>"
    page += f"<button>Sign in</button></form>{script}"
    received = []

    def login(hit):
        received.append(hit.form["pw"])
        if hit.form["pw"] != expected:
            return refusal or "<p>Invalid password.</p>" + page
        return redirect("/", headers={"Set-Cookie": "in=1"})

    desk.pages |= {
        "/": lambda hit: SEARCH if "Cookie" in hit.headers else page,
        "/login": login,
        "/member": record,
    }
    teacher = desk.teach({"id": "1002"}, secrets=["password"])
    teacher.fill("Password", "{password}")
    teacher.click("Sign in")
    teacher.fill("Number", "{id}")
    teacher.click("Search")
    teacher.read("balance", "10.02", "money")
    desk.save()
    return received


def test_a_password_that_a_script_scrambles_is_never_sent_in_clear(desk, monkeypatch):
    script = (
        "<script>addEventListener('submit', e => { e.target.pw.value = btoa(e.target.pw.value) })</script>"
    )
    received = signing_in(desk, monkeypatch, "b3BlbiBzZXNhbWU=", script)
    assert desk.replay(id="1003").engine == "browser"
    assert set(received) == {"b3BlbiBzZXNhbWU="}
    assert "another value for pw" in explain(desk.workspace.library.plan(desk.name))


@pytest.mark.parametrize("refusal", ["", "<script>alert('Invalid password'); history.back()</script>"])
def test_a_refused_sign_in_is_not_tried_again_in_the_browser(desk, monkeypatch, refusal):
    received = signing_in(desk, monkeypatch, "open sesame", refusal=refusal)
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "not this one")
    result = desk.replay(id="1003")
    assert (result.engine, result.error.code) == ("direct", "SIGN_IN_FAILED")
    assert received.count("not this one") == 1


def test_nonces_inputs_and_cached_files_do_not_move_a_run_to_the_browser(desk):
    def member(hit):
        nonce = hashlib.sha256(str(len(desk.site.hits)).encode()).hexdigest()
        script = f"<script nonce={nonce}>var token = '{nonce}', member = {hit.query['id']};</script>"
        return (
            f"<script src=/app.js></script>{script}<div class='row{int(hit.query['id']) % 2}'>{record(hit)}"
        )

    desk.pages |= {"/member": member, "/app.js": Reply("var a;", headers={"Cache-Control": "max-age=600"})}
    teach(desk)
    assert (desk.replay(id="1003").engine, desk.site.to("/app.js")) == ("direct", [])


def test_a_changed_app_does_not_pay_twice_on_every_run(desk):
    teach(desk)
    desk.pages["/member"] = lambda hit: record(hit) + "<script>var release = 2</script>"
    results = [desk.replay(id="1003") for _ in range(3)]
    assert [[each.kind for each in result.recoveries] for result in results] == [["moved_to_browser"]] * 2 + [
        []
    ]
    assert ({result.engine for result in results}, len(desk.site.to("/member"))) == ({"browser"}, 1)
    assert desk.replay(engine="direct", id="1003").engine == "direct"


def test_a_write_that_a_script_changes_stays_in_the_browser_though_approved(desk):
    notes = {"1002": "", "1003": ""}
    script = "<script>addEventListener('submit', e => { e.target.stamp['value'] = 'js' })</script>"

    def member(hit):
        key = hit.query["id"]
        fields = f"<input type=hidden name=id value={key}><input type=hidden name=stamp>"
        fields += f"<label>Note <input name=note value='{notes.get(key)}'></label>"
        return f"<h1>Member {key}</h1>{form(fields)}{script}" if key in notes else "<p>No such member.</p>"

    def save(hit):
        notes[hit.form["id"]] = hit.form["note"]
        return SAVED + f"<a href='/member?id={hit.form['id']}'>Back to the member</a>"

    desk.pages |= {"/": SEARCH, "/member": member, "/save": save}
    teacher = desk.teach({"id": "1002", "note": "call back"})
    teacher.fill("Number", "{id}")
    teacher.click("Search")
    teacher.fill("Note", "{note}")
    teacher.click("Save")
    teacher.click("Back to the member")
    teacher.drive.save(desk.name)
    assert len(desk.site.to("/save")) == 1
    assert "another value for stamp" in explain(desk.workspace.approve(desk.name, direct_writes=True))
    assert desk.written(id="1003", note="paid")["stamp"] == "js"
