"""One form, drawn in each surface's own way, and what every surface does with it."""

import json

import pytest

from byrote.guard.policy import origin_of
from byrote.screen.schemes import command_of
from byrote.screen.tree import Screen
from byrote.session.session import handle_of
from byrote.surfaces.direct import DirectSurface
from byrote.surfaces.seam import Connection
from byrote.surfaces.terminal import TerminalSurface
from tests.surfaces.tab import Tab, refusal
from tests.terminal.hosts import hosting, need, panel, term

LACKS = {
    "browser": set(),
    "direct": {"pictures"},
    "3270": {"options", "uploads", "hover", "any script"},
    "vt": {"options", "uploads", "hover", "a final answer"},
}
"""Terminals also lack what test_contract.py asks of the web alone: frames, cookies, downloads and tabs."""

HTML = """<form method=post action=/save>Who: <input name=who value=old> PIN: <input name=pin type=password>
<button>Save</button></form>"""
DIALOG = """form() { dialog --title Card --ok-label Save --insecure --output-fd 3 --mixedform "" 10 50 0 \
Who: 1 1 old 1 8 20 0 0 PIN: 2 1 "" 2 8 20 0 1; }
form 3>"$0" && dialog --msgbox Saved 6 20"""


class Form(Tab):
    def gate(self, request):
        self.requests.append(request)
        return self.verdicts.get(request.method == "GET", "allow")

    def node(self, name):
        return next(node for node in Screen(self.seen).nodes if node.name == name and node.clickable)

    def handle(self, name):
        return handle_of(self.node(name))


@pytest.fixture(params=LACKS)
async def form(request, browser, site, tmp_path):
    form, sent, file = Form(site), [], tmp_path / "sent"
    form.lacks = LACKS[request.param]

    async def converse(terminal, _):
        card = panel("CARD", "Who:", "PIN:", keys="Enter=Save")
        card.entry(2, 8, "who", 20, "old")
        card.entry(3, 8, "pin", 20, hidden=True)
        sent.append(list((await terminal.ask(card))[1].values()))
        await terminal.ask(panel("Saved"))

    with hosting(converse) as port:
        if request.param == "3270":
            url, form.sent = f"tn3270://127.0.0.1:{port}", lambda: sent
        elif request.param == "vt":
            need("dialog")
            url = term("sh", "-c", DIALOG, file)
            form.sent = lambda: [lines] if (lines := file.read_text().splitlines()) else []
        else:
            site.pages |= {"/": HTML, "/save": "Saved"}
            url, form.sent = site.url(), lambda: [list(hit.form.values()) for hit in site.to("/save")]
        connection = Connection((origin_of(url),), form.gate, command_of(url))
        kind = DirectSurface if request.param == "direct" else TerminalSurface
        form.surface = await browser.surface(connection) if request.param == "browser" else kind(connection)
        await form.surface.open(url)
        await form.settle()
        yield form
        await form.surface.close()


async def test_fields_are_named_and_report_their_text_but_no_password(form):
    assert (form.node("Who").value, form.node("PIN").is_password) == ("old", True)
    await form.do("fill", "PIN", "s3cret")
    assert form.node("PIN").value == "***" and "s3cret" not in json.dumps(form.seen.documents[0].root)
    picture = await form.surface.picture([form.handle("Who")])
    assert picture is None if "pictures" in form.lacks else picture.startswith(b"\xff\xd8")


async def test_what_was_entered_is_sent_once_and_its_request_ends(form):
    form.verdicts[False] = "once"
    await form.do("fill", "Who", 'Zoë "{x}" <b>&')
    await form.do("fill", "PIN", "s3cret")
    stale = form.handle("Save")
    await form.do("click", "Save")
    await form.until(lambda _: "Saved" in form.text())
    assert form.sent() == [['Zoë "{x}" <b>&', "s3cret"]]
    (request,) = (each for each in form.requests if each.method != "GET")
    assert (request.done, request.status) == (True, 202 if "a final answer" in form.lacks else 200)
    assert ("who", 'Zoë "{x}" <b>&') in request.fields()
    assert (await refusal(form.surface.click(stale))).code == "STALE"


async def test_what_the_gate_blocks_never_arrives(form):
    form.verdicts[False] = "block"
    await form.do("fill", "Who", "")
    assert form.node("Who").value == ""
    await form.do("press", "Who", "Enter")
    await form.until(lambda _: form.requests[-1].error == "blocked")
    assert form.sent() == []


async def test_an_impossible_action_is_refused_and_changes_nothing(form):
    before = form.seen.documents[0]
    attempts = {
        "options": ("select", "Who", "x"),
        "uploads": ("upload", "Who", None),
        "hover": ("hover", "Who"),
    }
    attempts["any script"] = ("fill", "Who", "名前")
    for attempt in (("fill", "Save", "x"), *(attempts[lack] for lack in attempts.keys() & form.lacks)):
        assert (await refusal(form.do(*attempt))).code == "UNSUPPORTED"
    assert (await form.settle()).documents[0] is before
