"""Secrets and private values stay out of everything that is shown to a model or kept."""

import base64
import json
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from byrote.errors import Stop, UsageError
from byrote.evidence.walkthrough import walkthrough
from tests.hazards.office import (
    LOGIN,
    PASSWORD,
    USER,
    Office,
    answer,
    form,
    keep,
    look_up,
    replay,
    sign_in,
    start,
    teach,
)
from tests.scripted import Call, Endpoint
from tests.site import Site, redirect
from tests.test_discover import following

TELLTALES = ("Tr0ub", base64.b64encode(PASSWORD.encode()).decode()[:12])


def records(workspace):
    return [workspace.runs.load(run.run_id) for run in workspace.runs.list(100)]


def pictures(run):
    return [event.fields["jpeg"] for event in run.events if event.type == "picture"]


def kept(workspace):
    """Every byte in the workspace, and each run's walkthrough."""
    files = (path for path in workspace.root.rglob("*") if path.is_file())
    text = "".join(f"{path.name} {path.read_bytes().decode(errors='replace')}" for path in files)
    for run in records(workspace):
        text += walkthrough(run)
        for jpeg in pictures(run):  # base64 holds any short text by chance
            text = text.replace(jpeg, "")
    return text


def echo_everywhere(office):
    shown, encoded = escape(PASSWORD), base64.b64encode(PASSWORD.encode()).decode()
    office.login_page = LOGIN.replace(
        "action=login", f"action='login?next={quote('./?pw=' + quote(PASSWORD))}'"
    )
    office.page = lambda body: (
        f"<title>Office {shown}</title><script>console.log({json.dumps(PASSWORD)})</script>"
        f"<h2>Signed in with {shown}</h2><p>Key {encoded}</p>"
        f"<a href='desk?pw={quote_plus(PASSWORD)}' id='{shown}'>Desk of {shown}</a>{body}"
    )
    office.login_page = LOGIN
    office.let_in = lambda user, _: Office.let_in(office, user, "./?pw=" + quote(PASSWORD))


def test_an_echoed_secret_is_in_no_view_result_or_file(workspace, office):
    echo_everywhere(office)
    teacher = sign_in(start(workspace, office.url(), engine="browser"))
    seen = [teacher.drive.observe(), teacher.click("Desk of {password}"), teacher.drive.observe("Tr0")]
    look_up(teacher).read("greeting", "Signed in with {password}")
    teacher.drive.save("balance", f"Uses {PASSWORD} at {office.url('/desk')} for 4711.")
    assert workspace.approve("balance").capability.description == "Uses {*} at the app for {account}."
    seen.append(replay(workspace, engine="browser"))
    assert answer(seen[-1]) == "-45.10"
    office.pages["/account"] = f"<p>Error: no access for {escape(PASSWORD)}.</p>"
    seen.append(replay(workspace, engine="browser"))
    assert "no access for {password}" in seen[-1].error.message
    everything = repr(seen) + kept(workspace)
    assert not [text for text in TELLTALES if text in everything]


def test_an_echoed_secret_is_in_no_prompt(workspace, office, monkeypatch):
    echo_everywhere(office)
    script = following(
        ("fill", "User", USER),
        ("fill", "Password", "{password}"),
        ("click", "Sign in", None),
        lambda *_: Call("observe", {"find": "signed"}),
        lambda *_: Call("decline", {"reason": "Enough."}),
    )
    with Endpoint(script) as endpoint, pytest.raises(Stop, match="Enough"):
        for name, value in endpoint.env().items():
            monkeypatch.setenv(name, value)
        workspace.discover("task", office.url(), f"Use {PASSWORD}", secrets=["password"], engine="direct")
    prompts = json.dumps([talk.body for talk in endpoint.requests])
    assert "Signed in with {password}" in prompts
    assert not [text for text in TELLTALES if text in prompts + kept(workspace)]


def test_pictures_are_the_same_whatever_is_private_on_the_page(workspace, office, monkeypatch):
    def picture(secret, card, public):
        monkeypatch.setenv("BYROTE_SECRET_PASSWORD", secret)
        office.pages["/open"] = (
            f"<tt><p>Key <b>{secret}</b><p>{card}<p><input value={secret}>"
            f"<p>{public}<p><a href=open>Again</a>"
        )
        teacher = start(workspace, office.url("/open"), engine="browser")
        teacher.click("Again")
        teacher.drive.stop()
        return pictures(records(workspace)[0])[-1]

    one = picture("Tr0ub-dor", "4111 1111 1111 1111", "Monday")
    assert one == picture("w1XYZ-abc", "5500 0055 5555 5559", "Monday")
    assert one != picture("Tr0ub-dor", "4111 1111 1111 1111", "Friday")


@pytest.mark.parametrize("word", ["admin", "password", "office", "harbour"])
def test_a_password_that_is_an_ordinary_word_breaks_nothing(workspace, monkeypatch, word):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", word)
    with Office("/admin") as office:
        office.passwords["admin"] = word
        office.extra = "<a href=desk>Admin</a>"
        teacher = sign_in(start(workspace, office.url("/admin/")), "admin")
        teacher.click("Admin")
        keep(workspace, look_up(teacher))
        assert answer(replay(workspace)) == "-45.10"
        office.passwords["admin"] = "Changed-since-1"
        monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "Changed-since-1")
        assert answer(replay(workspace)) == "-45.10"


def test_no_example_or_host_is_in_a_capability(workspace, office):
    office.login_page = LOGIN.replace("Office", "localhost Office")
    office.extra = f"<base href={office.url().replace('127.0.0.1', 'localhost')}>"
    teach(workspace, office.url().replace("127.0.0.1", "localhost"))
    text = workspace.library.path("balance", 1).read_text()
    private = ("4711", "120.5", "localhost", "127.0.0.1", office.origin.rpartition(":")[2], USER)
    assert not [value for value in private if value in text]


def test_a_secret_is_refused_in_the_first_address_and_as_plain_text(workspace, office):
    teacher = start(workspace, office.url("/?key=" + quote(PASSWORD)))
    with pytest.raises(UsageError, match="never stored"):
        teacher.fill("Password", "typed-out")
    with pytest.raises(UsageError, match="holds the secret"):
        keep(workspace, look_up(sign_in(teacher)))
    assert "Tr0ub" not in kept(workspace)


def test_a_secret_is_typed_only_into_its_own_origin(workspace, office):
    with Site({"/": form("take", "<label>Password <input type=password name=p></label>")}) as other:
        office.pages["/"] = redirect(other.url())
        teacher = start(workspace, office.url(), allow_origins=[other.origin])
        with pytest.raises(Stop, match="only into its own app"):
            teacher.fill("Password", "{password}")
        teacher = start(workspace, office.url(), sign_in_origins=[other.origin])
        teacher.fill("Password", "{password}")
        teacher.click("Sign in")
        assert [hit.form for hit in other.to("/take")] == [{"p": PASSWORD}]


def test_sensitive_values_reach_the_caller_and_not_the_evidence(workspace, office):
    people = {"4711": ("Ilse Varga", "4111111111111111"), "4712": ("Omar Tench", "078-05-1120")}

    def record(key):
        if key not in people:
            return "<p>No such account.</p>"
        name, number = people[key]
        return f"<p>Account: {key}</p><table><tr><th>Holder:<td>{name}<tr><th>Number:<td>{number}</table>"

    office.record = record
    teacher = sign_in(start(workspace, office.url(), sensitive=["account"], engine="browser"))
    teacher.fill("Account number", "{account}")
    teacher.click("Search")
    assert len(pictures(records(workspace)[0])) == 5
    teacher.read("number", "4111111111111111")
    teacher.read("holder", "Ilse Varga", sensitive=True)
    captions = [e.fields["caption"] for e in records(workspace)[0].events if e.type == "picture"]
    assert not [caption for caption in captions if "Search" in caption or "read number" in caption]
    keep(workspace, teacher)
    assert replay(workspace, engine="browser").outputs == {"number": "078-05-1120", "holder": "Omar Tench"}
    office.pages["/account"] = "<p>Error: the file of Omar Tench is closed.</p>"
    failed = replay(workspace, engine="browser")
    assert "Omar Tench" in failed.error.message
    assert not pictures(workspace.runs.load(failed.run_id))
    evidence = kept(workspace)
    assert "••••1120" in evidence
    assert not [
        text for text in ("Varga", "Tench", "41111111", "078-05", '"4711"', '"4712"') if text in evidence
    ]


def test_private_files_are_the_owners_alone(workspace, office):
    teacher = look_up(sign_in(start(workspace, office.url())))
    teacher.click("Sign out")
    keep(workspace, teacher)
    office.pages["/close"] = "<p>Closed.</p>"
    office.extra = form("close", "<label>Reason <input name=why></label>", "Delete")
    teacher = sign_in(start(workspace, office.url(), allow_writes=True))
    teacher.fill("Reason", "{account}")
    teacher.click("Delete")
    teacher.drive.save("close")
    workspace.approve("close", waive_record_check=True)
    replay(workspace, name="close", yes=True)
    assert office.to("/close")[-1].form == {"why": "4712"}
    private = workspace.root / ".byrote"
    assert not [path for path in (private, *private.rglob("*")) if path.stat().st_mode & 0o077]
    assert (private / ".gitignore").read_text() == "*\n"
