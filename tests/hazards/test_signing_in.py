import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pyotp
import pytest

from tests.hazards.office import (
    LOGIN,
    PASSWORD,
    PASSWORD_FIELD,
    USER,
    USER_FIELD,
    answer,
    form,
    keep,
    look_up,
    replay,
    sign_in,
    start,
    teach,
)
from tests.site import Reply, redirect

SINGLE_PAGE = """<title>Office</title><div id=app></div><script>
const app = document.getElementById('app'), $ = id => document.getElementById(id);
function draw() {
  app.innerHTML = sessionStorage.token
    ? '<label>Account number <input id=key></label><button onclick=find()>Search</button><div id=out></div>'
    : '<label>User <input id=u></label><label>Password <input id=p type=password></label>'
      + '<button onclick=enter()>Sign in</button><p id=said></p>';
}
async function enter() {
  const body = JSON.stringify({user: $('u').value, password: $('p').value});
  const reply = await fetch('/api/session', {method: 'POST', body});
  if (!reply.ok) return $('said').textContent = 'That did not work.';
  sessionStorage.token = await reply.text();
  draw();
}
async function find() {
  const headers = {'X-Token': sessionStorage.token};
  const reply = await fetch('/api/account?id=' + $('key').value, {headers});
  if (reply.ok) $('out').innerHTML = await reply.text();
}
draw();
</script>"""


def cold(workspace, **options):
    """A run in a workspace of its own, with no warm session and no memory of a refusal."""
    with type(workspace)(workspace.root) as fresh:
        return replay(fresh, **options)


def test_a_warm_session_signs_in_once(workspace, office):
    teach(workspace, office.url())
    office.attempts.clear()
    with type(workspace)(workspace.root) as fresh:
        assert [answer(replay(fresh, key)) for key in ("4712", "9", "4713")] == [
            "-45.10",
            "NOT_FOUND",
            "9000.00",
        ]
        assert len(office.attempts) == 1
        office.sessions.clear()
        assert [each.kind for each in replay(fresh).recoveries] == ["signed_in_again"]


def test_in_a_frame_beside_a_menu_that_is_always_there(workspace, office, monkeypatch):
    office.pages["/frames"] = "<frameset cols=200,*><frame name=menu src=menu><frame name=main src=login>"
    office.pages["/menu"] = "<a href=desk target=main>Accounts</a>"
    office.pages["/"] = "<p>Good day.</p>"
    teacher = sign_in(start(workspace, office.url("/frames"), engine="browser"))
    teacher.click("Accounts")
    keep(workspace, look_up(teacher))
    assert answer(cold(workspace)) == "-45.10"
    office.attempts.clear()
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "mistaken-1")
    assert (answer(replay(workspace)), len(office.attempts)) == ("SIGN_IN_FAILED", 1)


@pytest.mark.parametrize("user", [USER, "{user}", "{who}"], ids=["constant", "secret", "input"])
def test_user_name_then_password_on_two_pages(workspace, office, monkeypatch, user):
    monkeypatch.setenv("BYROTE_SECRET_USER", USER)
    office.login_page = form("who", USER_FIELD, "Next")
    office.pages["/who"] = lambda hit: form(
        "login", f"<input type=hidden name=user value={hit.form['user']}>{PASSWORD_FIELD}"
    )
    office.passwords["kdale"] = PASSWORD
    by_input = user == "{who}"
    teacher = start(
        workspace,
        office.url(),
        {"who": USER} if by_input else {},
        secrets=["password"] + ["user"] * (user == "{user}"),
    )
    teacher.fill("User", user)
    teacher.click("Next")
    teacher.fill("Password", "{password}")
    teacher.click("Sign in")
    plan = keep(workspace, look_up(teacher))
    assert len(plan.profile.sign_in) == 4
    monkeypatch.setenv("BYROTE_SECRET_USER", "kdale")
    assert answer(replay(workspace, inputs={"who": "kdale"} if by_input else {})) == "-45.10"
    assert office.attempts[-1]["user"] == (USER if user == USER else "kdale")


def test_a_token_in_session_storage_and_its_expiry_by_401(workspace, office, monkeypatch):
    def session(hit):
        office.attempts.append(sent := json.loads(hit.body))
        return office.admit(USER) if sent["password"] == PASSWORD else Reply("", 401)

    office.signed_out = lambda hit: Reply("", 401)
    office.pages |= {
        "/": SINGLE_PAGE,
        "/api/session": session,
        "/api/account": office.guarded(lambda hit: office.record(hit.query["id"])),
    }
    teach(workspace, office.url(), engine="browser")
    assert answer(replay(workspace, engine="browser")) == "-45.10"
    office.sessions.clear()
    office.balances["4712"] = "1.00"  # the old balance is still on the page
    result = replay(workspace, engine="browser")
    assert (answer(result), result.recoveries[-1].kind) == ("1.00", "signed_in_again")
    office.attempts.clear()
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "mistaken-1")
    assert (answer(replay(workspace, engine="browser")), len(office.attempts)) == ("SIGN_IN_FAILED", 1)


@pytest.mark.parametrize("boxes", [1, 6])
def test_a_one_time_code_is_never_sent_twice(workspace, office, monkeypatch, boxes):
    totp, codes = pyotp.TOTP(pyotp.random_base32(), interval=4), []
    monkeypatch.setenv("BYROTE_SECRET_CODE", totp.provisioning_uri(USER))

    def verify(hit):
        codes.append(code := "".join(hit.form.values()))
        return office.let_in(USER) if totp.verify(code, valid_window=30) else "Wrong code."

    fields = "".join(f"<input aria-label='Digit {n}' name=d{n} maxlength={6 // boxes}>" for n in range(boxes))
    office.login_page = form("second", USER_FIELD + PASSWORD_FIELD)
    office.pages |= {"/second": form("verify", fields, "Confirm"), "/verify": verify}
    teacher = sign_in(start(workspace, office.url(), secrets=["password", "code"]))
    for n in range(boxes):
        teacher.fill(f"Digit {n}", "{code}" if boxes == 1 else f"{{code_{n + 1}}}")
    teacher.click("Confirm")
    keep(workspace, look_up(teacher))
    assert answer(cold(workspace)) == "-45.10"
    assert len(set(codes)) == len(codes) >= 3


def test_code_boxes_that_submit_by_themselves(workspace, office, monkeypatch):
    totp = pyotp.TOTP(pyotp.random_base32(), interval=4)
    monkeypatch.setenv("BYROTE_SECRET_CODE", totp.provisioning_uri(USER))
    boxes = "".join(f"<input aria-label='Digit {n}' maxlength=1 oninput=typed(this)>" for n in range(1, 7))
    office.pages["/"] = f"""<div id=app>{boxes}</div><script>async function typed(box) {{
      const body = [...app.children].map(each => each.value).join('');
      if (body.length < 6) return box.nextSibling.focus();
      app.innerHTML = await (await fetch('/verify', {{method: 'POST', body}})).text();
    }}</script>"""
    office.pages["/verify"] = lambda hit: (
        office.home(hit) if totp.verify(hit.body.decode(), valid_window=30) else "No."
    )
    office.pages["/account"] = office.account
    teacher = start(workspace, office.url(), secrets=["code"], engine="browser")
    for n in range(1, 7):
        teacher.fill(f"Digit {n}", f"{{code_{n}}}")
    assert len(keep(workspace, look_up(teacher)).profile.sign_in) == 6
    assert answer(cold(workspace, engine="browser")) == "-45.10"


REFUSALS = {
    "the form again": f"<p>Wrong user or password.</p>{LOGIN}",
    "no form": "<h1>Error</h1><p>Login failed. You have been logged out.</p><a href=login>Back</a>",
    "no form, in other words": "<p>Kennwort falsch.</p>",
    "an alert": "<script>alert('No entry.'); location = 'login'</script>",
    "a page that returns to the form": "<meta http-equiv=refresh content='1;url=login'><p>Nein</p>",
    "401": Reply("<p>Go away.</p>", 401),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_a_wrong_password_is_tried_once_however_many_runs_start(workspace, office, monkeypatch, kind):
    teach(workspace, office.url())
    office.refusal, office.attempts = REFUSALS[kind], []
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "mistaken-1")
    engine = "browser" if kind == "an alert" else "direct"
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda _: replay(workspace, engine=engine), range(3)))
    assert (set(map(answer, results)), len(office.attempts)) == ({"SIGN_IN_FAILED"}, 1)
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    assert answer(replay(workspace)) == "-45.10"


def test_word_of_earlier_failures_is_not_a_refusal(workspace, office):
    teach(workspace, office.url())
    office.extra = "<p>There were 2 failed login attempts since your last visit.</p>"
    assert answer(cold(workspace)) == "-45.10"


def test_a_mistyped_first_sign_in_is_left_out(workspace, office):
    teacher = sign_in(sign_in(start(workspace, office.url()), "jmos"))
    office.attempts.clear()
    assert [step.value for step in keep(workspace, look_up(teacher)).profile.sign_in] == [
        USER,
        "{password}",
        None,
    ]
    assert answer(cold(workspace)) == "-45.10"
    assert {attempt["user"] for attempt in office.attempts} == {USER}


def test_an_app_with_no_sign_in(workspace, office):
    office.pages |= {"/": office.home, "/account": office.account}
    assert keep(workspace, look_up(start(workspace, office.url(), secrets=[]))).profile.sign_in == ()
    assert (answer(cold(workspace)), office.attempts) == ("-45.10", [])


@pytest.mark.parametrize("remembers", [True, False], ids=["returns to it", "lands on its home page"])
def test_a_deep_link_that_holds_an_input(workspace, office, remembers):
    def login(hit):
        office.login_page = form(
            f"'login?next={quote(hit.query.get('next', './'))}'", USER_FIELD + PASSWORD_FIELD
        )
        return office.login(hit)

    if remembers:
        office.signed_out = lambda hit: redirect("login?next=" + quote(f"account?id={hit.query['id']}"))
        office.pages["/login"] = login
    teacher = sign_in(start(workspace, office.url("/account?id=4711")))
    if not remembers:
        teacher.drive.restart()
    teacher.read("balance", "120.50", "money")
    assert keep(workspace, teacher).capability.start == "account?id={account}"
    assert [answer(cold(workspace, account=key)) for key in ("4712", "8")] == ["-45.10", "NOT_FOUND"]
    assert answer(replay(workspace, "4713")) == "9000.00"


@pytest.mark.parametrize(
    "page",
    [
        redirect("login"),
        "<p>Your session has expired.</p><a href=login>Back</a>",
        Reply("<p>No.</p>", 401),
        LOGIN,
    ],
    ids=["redirect", "message", "401", "the form in its place"],
)
def test_an_expired_session_signs_in_again(workspace, office, page):
    teach(workspace, office.url("/login"))
    assert answer(replay(workspace)) == "-45.10"
    office.signed_out = lambda hit: page

    def expire(hit):
        office.pages["/account"] = office.guarded(office.account)
        office.sessions.clear()
        return page

    office.pages["/account"] = expire
    result = replay(workspace, "4713")
    assert (answer(result), [each.kind for each in result.recoveries if each.kind != "waited"]) == (
        "9000.00",
        ["signed_in_again"],
    )


RUNS = """
import sys, byrote
with byrote.Workspace(sys.argv[1]) as w:
    for key in ("4712", "7", "4713") * 3:
        print(w.replay("balance", {"account": key}, "direct").status)
"""


@pytest.mark.parametrize("signs_out", [True, False], ids=["the teacher signs out", "the proof finds out"])
def test_one_session_for_each_user(workspace, office, signs_out):
    office.one_session = True
    teacher = look_up(sign_in(start(workspace, office.url())))
    if signs_out:
        teacher.click("Sign out")
    assert keep(workspace, teacher).profile.sign_out
    command = [sys.executable, "-c", RUNS, workspace.root]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    with ThreadPoolExecutor() as threads:
        while any(process.poll() is None for process in others):
            assert set(threads.map(lambda _: answer(replay(workspace)), range(2))) == {"-45.10"}
            time.sleep(0.1)
    assert [process.communicate()[0].split() for process in others] == [
        ["success", "outcome", "success"] * 3
    ] * 2
    assert office.sessions == {}
