"""Controls that are late, covered or hidden, windows that open, and pages that never rest."""

import json
import threading
from itertools import count
from pathlib import Path

import pytest

from tests.desk import SAVED, form, record
from tests.site import Reply, redirect

SEARCH = "<form action=/record>Number <input name=id><button>Search</button></form>"
MEMO = form("Memo <input name=memo>")


def teach_lookup(desk, *clicks, verb="click", button="Search"):
    desk.pages |= {"/record": record, "/search": SEARCH}
    teacher = desk.teach({"id": "1002"})
    for name in clicks:
        teacher.act(verb if name is clicks[0] else "click", name)
    teacher.fill("Number", "{id}")
    teacher.click(button)
    teacher.read("balance", "10.02", "money")
    desk.save()


def teach_memo(desk, page=MEMO):
    desk.pages["/"] = page
    desk.teach({"memo": "first"}).fill("Memo", "{memo}")
    desk.submit()


@pytest.mark.parametrize("delay", [300, 2300])
def test_a_search_button_whose_handler_comes_late(desk, delay):
    page = """Number <input id=q><button id=go>Search</button><script>
        setTimeout(() => go.onclick = () => location = '/record?id=' + q.value, {})</script>"""
    desk.pages["/"] = page.format(0)
    teach_lookup(desk)
    desk.pages["/"] = page.format(delay)
    assert desk.outputs(id="2417") == {"balance": "24.17"}


def test_a_save_button_whose_handler_comes_late_writes_once(desk):
    page = MEMO.replace("<button", "<button type=button") + (
        "<script>setTimeout(() => save.onclick = () => save.form.submit(), {})</script>"
    )
    teach_memo(desk, page.format(0))
    desk.pages["/"] = page.format(500)
    assert desk.written(memo="second") == {"memo": "second"}


def test_an_overlay_is_waited_out_or_named_and_never_clicked_through(desk):
    teach_memo(desk)
    veil = MEMO + "<div id=veil style='position:fixed;inset:0'>Take our survey</div>"
    desk.pages["/"] = veil + "<script>setTimeout(() => veil.remove(), 2200)</script>"
    assert desk.written(memo="second") == {"memo": "second"}
    desk.pages["/"] = veil
    error = desk.stop(memo="third", seconds=1.5)
    assert error.code == "COVERED" and "Take our survey" in error.message


MENUS = {
    "div": ("<div onclick=\"location='/search'\">Members</div>", "click", ["Members"]),
    "listener": (
        "<span id=m>Members</span><script>m.addEventListener('click', () => location = '/search')</script>",
        "click",
        ["Members"],
    ),
    "image": (
        "<form action=/search><input type=image src=/members.gif width=40 height=20></form>",
        "click",
        ["members"],
    ),
    "css hover": (
        "<style>li ul {display:none} li:hover ul {display:block}</style>"
        "<ul><li>Members<ul><li><a href=/search>Find</a></ul></ul>",
        "hover",
        ["Members", "Find"],
    ),
    "script hover": (
        "<div onmouseover='sub.hidden=false' onmouseout='sub.hidden=true'>Members"
        "<div id=sub hidden><a href=/search>Find</a></div></div>",
        "hover",
        ["Members", "Find"],
    ),
    "remembers": (
        "<div onclick='sub.hidden = !sub.hidden; localStorage.open = sub.hidden ? `` : 1'>Members</div>"
        "<div id=sub><a href=/search>Find</a></div><script>sub.hidden = !localStorage.open</script>",
        "click",
        ["Members", "Find"],
    ),
    "remembers on the server": (
        "<div onclick='sub.hidden = !sub.hidden; document.cookie = `shut=${+sub.hidden}`; fetch(`/menu`)'>"
        "Members</div><div id=sub><a href=/search>Find</a></div>"
        "<script>sub.hidden = !document.cookie.includes('shut=0')</script>",
        "click",
        ["Members", "Find"],
    ),
}


@pytest.mark.parametrize("menu", MENUS)
def test_menus_work_cold_and_warm(desk, menu):
    desk.pages["/"], verb, clicks = MENUS[menu]
    desk.pages["/menu"] = ""
    teach_lookup(desk, *clicks, verb=verb)
    for number in ("2417", "3001", "4555"):
        result = desk.replay(id=number)
        assert result.outputs == {"balance": f"{number[:2]}.{number[2:]}"}, result.error
        assert "restarted" not in [recovery.kind for recovery in result.recoveries]


@pytest.mark.parametrize(
    "field",
    [
        "<label>Attach <input type=file name=doc style=display:none></label>",
        "<input type=file name=doc hidden><button type=button onclick=form.doc.click()>Attach</button>",
    ],
)
def test_a_hidden_file_input(desk, field, tmp_path):
    desk.pages["/"] = form(field).replace("<form", "<form enctype=multipart/form-data")
    first, second = tmp_path / "a.txt", tmp_path / "résumé 2.bin"
    first.write_text("first")
    second.write_bytes(bytes(range(256)) * 40)
    desk.teach({"doc": str(first)}).act("upload", "Attach", "{doc}")
    desk.submit()
    desk.outputs(doc=second)
    assert [hit.files for hit in desk.site.to("/save")] == [{"doc": (second.name, second.read_bytes())}]


def test_a_lookup_popup_fills_its_opener(desk):
    def lookup(hit):
        found = [n for n in ("10021", "1002", "24170", "2417") if hit.query.get("q", "?") in n]
        rows = "".join(f"<tr><td>{n}<td><a href=# onclick=\"pick('{n}')\">Select</a>" for n in found)
        return f"""<form>Number <input name=q><button>Search</button></form>
            <table><tr><th>Number<th>Action{rows}</table>
            <script>function pick(n) {{ opener.document.forms[0].vendor.value = n; close() }}</script>"""

    desk.pages["/lookup"] = lookup
    desk.pages["/"] = form(
        "Memo <input name=memo maxlength=8> Vendor <input name=vendor readonly>"
        "<input type=button value=Lookup onclick=\"window.open('/lookup', 'w', 'width=400')\">"
    )
    teacher = desk.teach({"vendor": "1002", "memo": "first"})
    teacher.fill("Memo", "{memo}")
    teacher.click("Lookup")
    teacher.fill("Number", "{vendor}")
    teacher.click("Search")
    teacher.click("Select", nth=1)
    desk.submit()
    assert desk.written(vendor="2417", memo="second") == {"vendor": "2417", "memo": "second"}
    assert desk.stop(vendor="2417", memo="far too long", seconds=2).code == "ENTRY_CHANGED"


@pytest.mark.parametrize(
    "control",
    [
        "<a href='/file?id={0}' target=_blank>Statement</a>",
        "<a href='/file?id={0}&inline=1' target=_blank>Statement</a>",
        "<form method=post action=/file><input type=hidden name=id value={0}><button>Export</button></form>",
        "<button onclick=\"fetch('/file?id={0}').then(r => r.blob()).then(b => Object.assign("
        "document.createElement('a'), {{href: window.URL.createObjectURL(b), "
        "download: 's.pdf'}}).click())\">Export</button>",
    ],
    ids=["new tab", "shown in a new tab", "post", "blob"],
)
def test_a_download_is_an_output(desk, control):
    def file(hit):
        how = "inline" if "inline" in hit.query else "attachment"
        headers = {"Content-Type": "application/pdf", "Content-Disposition": f"{how}; filename=s.pdf"}
        return Reply(f"%PDF-1.4 for {(hit.query | hit.form)['id']}", headers=headers)

    desk.pages |= {
        "/": SEARCH,
        "/file": file,
        "/record": lambda hit: record(hit) + control.format(hit.query["id"]),
    }
    teacher = desk.teach({"id": "1002"})
    teacher.fill("Number", "{id}")
    teacher.click("Search")
    teacher.click("Export" if "Export" in control else "Statement")
    teacher.drive.read("statement", "download", "file")
    desk.save()
    assert not desk.capability.write_steps
    for number in ("2417", "3001"):
        assert Path(desk.outputs(id=number)["statement"]).read_text() == f"%PDF-1.4 for {number}"


def test_an_alert_is_an_outcome_and_a_new_question_is_declined(desk):
    check = """onsubmit="if (memo.value == 'bad') { alert('Memo is not allowed.'); return false }
        return confirm(memo.value == 'twice' ? 'A duplicate. Go on?' : `Save ${memo.value}?`)" """
    desk.pages["/"] = MEMO.replace("<form", "<form " + check)
    teacher = desk.teach({"memo": "first"})
    teacher.fill("Memo", "{memo}")
    teacher.click("Save")
    teacher.click("OK")
    desk.save()
    assert desk.written(memo="second") == {"memo": "second"}
    assert desk.replay(memo="bad").outcome.message == "Memo is not allowed."
    assert desk.site.to("/save") == []
    assert desk.stop(memo="twice").code == "UNEXPECTED_DIALOG"


def test_endless_polling_and_a_request_that_never_ends(desk):
    over = threading.Event()
    desk.pages |= {"/": SEARCH, "/poll": "{}", "/hang": lambda _: str(over.wait(60))}
    teach_lookup(desk)
    noise = """<span id=clock></span><script>fetch('/hang');
        setInterval(() => fetch('/poll', {method: 'POST'}), 90);
        (function tick() { fetch('/poll'); clock.innerText = Date.now(); setTimeout(tick, 100) })()
        </script>"""
    desk.pages |= {"/": SEARCH + noise, "/record": lambda hit: record(hit) + noise}
    try:
        assert desk.outputs(id="2417") == {"balance": "24.17"}
        desk.pages["/record"] = "<p>Loading…</p>" + noise
        assert desk.replay(id="3001", seconds=1.5).error.code in ("CHECKPOINT", "TIMEOUT")
    finally:
        over.set()


def test_polls_that_fall_within_a_taught_step_are_not_waited_for(desk):
    desk.pages |= {
        "/": SEARCH + "<script>setInterval(() => fetch('/poll?_=' + Date.now()), 50)</script>",
        "/poll": "",
    }
    desk.pages["/record"] = record
    teacher = desk.teach({"id": "1002"})
    teacher.fill("Number", "{id}")
    polled = len(desk.site.to("/poll"))
    while len(desk.site.to("/poll")) < polled + 4:
        teacher.drive.observe()
    teacher.click("Search")
    teacher.read("balance", "10.02", "money")
    desk.save()
    assert desk.capability.steps[0].sends == ()
    assert desk.outputs(id="2417") == {"balance": "24.17"}


@pytest.mark.parametrize("timer", ["setTimeout", "setInterval"])
def test_a_debounced_search_by_json_post_in_a_single_page_app(desk, timer):
    def find(hit):
        wanted = json.loads(hit.body)["q"]
        return json.dumps([n for n in ("10021", "1002", "24170", "2417", "3001") if wanted in n])

    desk.pages["/api/members"] = find
    desk.pages["/"] = """<input id=q placeholder=Number><main id=view></main><script>let timer;
        q.oninput = () => { clearTimeout(timer); timer = TIMER(async () => {
          clearTimeout(timer);
          const reply = await fetch('/api/members', {method: 'POST', body: JSON.stringify({q: q.value})});
          const rows = (await reply.json()).map(n => `<tr><td><a href=#${n}>${n}</a><td>Open`).join('');
          history.pushState(0, '', '#');
          view.innerHTML = rows ? `<table><tr><th>Number<th>State${rows}</table>` : '<p>No members found.';
        }, 200) };
        onhashchange = () => setTimeout(() => { const n = location.hash.slice(1);
          view.innerHTML = `<h1>Member ${n}</h1><dl><dt>Balance<dd>${n / 100}</dl>` }, 100)
        </script>""".replace("TIMER", timer)
    teacher = desk.teach({"id": "1002"})
    teacher.fill("Number", "{id}")
    teacher.click("1002")
    teacher.read("balance", "10.02", "money")
    desk.save()
    for number in ("2417", "2417", "3001"):
        assert desk.outputs(id=number) == {"balance": f"{number[:2]}.{number[2:]}"}
    assert desk.replay(id="241").outcome.code == desk.replay(id="77").outcome.code == "NOT_FOUND"


def test_a_beforeunload_prompt_holds_nothing_up(desk):
    teach_memo(
        desk,
        MEMO.replace("name=memo", "name=memo maxlength=8")
        + "<script>onbeforeunload = () => 'Leave?'</script>",
    )
    assert desk.stop(memo="far too long", seconds=1.5).code == "ENTRY_CHANGED"
    assert desk.written(memo="second") == {"memo": "second"}


def test_a_form_left_open_is_reopened_for_a_fresh_token(desk):
    tokens, live = count(), set()

    def page(hit):
        live.add(token := f"t{next(tokens)}")
        return form(f"<input type=hidden name=token value={token}>Memo <input name=memo>")

    desk.pages["/save"] = lambda hit: SAVED + page(hit) if hit.form["token"] in live else redirect("/lapsed")
    teach_memo(desk, page)
    desk.written(memo="second")
    live.clear()
    assert desk.written(memo="third")["token"] in live
