"""Pages made to fool an engine that runs no script or style. Each trap is set only after teaching."""

import pytest

from tests.site import Reply, Site
from tests.teaching import Teacher

CSS = """.old {display: none} .neg::before {content: "-"} [data-state=void] {display: none}
.s7 {display: none} del {display: none}"""
JS = "document.addEventListener('submit', e => { e.target.id.value = e.target.id.value.toUpperCase() })"
HEAD = "<link rel=stylesheet href=/site.css><script src=/site.js></script>"
SEARCH = "<form action=/member><label>Number <input name=id></label><button>Search</button></form>"
TRUE = "<tr class=s1 data-state=live><td>Savings<td>{balance}"
STALE = "<td>Savings<td>1.11"
REWRITE = "document.querySelector('table').rows[1].cells[1].textContent = '77.00'"
MEMBER = (
    "<h1>Member {id}</h1><table><tr><th>Type<th>Balance" + TRUE + "<tr><td>Checking<td>5.00</table><p>End</p>"
)

TRAPS = {  # in which file, what is replaced, and by what
    "a script rewrites the value": ("member", "<p>End", f"<script>{REWRITE}</script><p>End"),
    "a handler rewrites the value": ("member", "<p>End", f'<img src=/none onerror="{REWRITE}"><p>End'),
    "a script rewrites the field": ("search", "<form", "<form onsubmit=\"this.id['value'] = 'A1004'\""),
    "a class hides a stale value": ("member", "{balance}", "<span class=old>1</span>{balance}"),
    "a tag hides a stale value": ("member", "{balance}", "<del>1</del>{balance}"),
    "a class draws a minus sign": ("member", "<td>{balance}", "<td class=neg>{balance}"),
    "a neighbour draws a minus sign": ("member", "{balance}", "<i class=neg></i><b>{balance}</b>"),
    "a style hides a stale value": ("member", "{balance}", "<span style='font-size:0'>1</span>{balance}"),
    "a numbered class hides the row": ("member", "class=s1", "class=s7"),
    "an attribute hides the row": ("member", "=live", "=void"),
    "a hidden duplicate row": ("member", TRUE, f"<tr class=old>{STALE}{TRUE}"),
    "a hidden key": ("member", "<h1>Member {id}", "<h1 class=old>Member {id}</h1><h1>Member A1999"),
    "noscript text": ("member", "{balance}", "<noscript>1</noscript>{balance}"),
    "a changed script file": ("js", JS, f"onload = () => {{ {REWRITE} }}"),
    "a changed stylesheet": ("css", ".old", 'td + td::before {content: "-"} .old'),
    "a changed imported stylesheet": ("imported", "p", 'td + td::before {content: "-"} p'),
}


@pytest.fixture(scope="module")
def taught(shared_workspace):
    """One capability for a value and one for a table. Every trap gets an app of its own."""
    with serving(texts()) as site:
        for name in ("value", "table"):
            teacher = Teacher(shared_workspace[1].drive(site.url(), {"id": "A1002"}))
            teacher.fill("Number", "{id}")
            teacher.click("Search")
            teacher.read(name, "10.02", "money" if name == "value" else "table")
            teacher.drive.save(name)
            shared_workspace[1].approve(name)
    return shared_workspace[1]


def texts():
    css = f"@import 'more.css'; {CSS}"
    return {"search": SEARCH, "member": MEMBER, "js": JS, "css": css, "imported": "p {margin: 0}"}


def serving(files):
    def member(hit):
        key = hit.query["id"]
        if not key.startswith("A1"):
            return HEAD + "<p>No such member.</p>"
        return HEAD + files["member"].replace("{id}", key).replace("{balance}", f"{int(key[1:]) / 100:.2f}")

    def asset(name, kind):
        return lambda _: Reply(files[name], headers={"Content-Type": kind})

    return Site(
        {
            "/": lambda _: HEAD + files["search"],
            "/member": member,
            "/site.js": asset("js", "text/javascript"),
            "/site.css": asset("css", "text/css"),
            "/more.css": asset("imported", "text/css"),
        }
    )


@pytest.mark.parametrize("trap", TRAPS)
def test_direct_steps_aside(taught, trap):
    files, (where, old, new) = texts(), TRAPS[trap]
    with serving(files) as site:

        def replay(name, engine="auto"):
            return taught.replay(name, {"id": "A1003"}, engine, url=site.url(), budget={"step_seconds": "2"})

        assert [replay(name).engine for name in ("value", "table")] == ["direct", "direct"]
        files[where] = files[where].replace(old, new)
        for name in ("value", "table"):
            result = replay(name)
            assert (result.engine, result.recoveries[0].kind) == ("browser", "moved_to_browser")
        if trap == "a script rewrites the value":
            assert (replay("value").outputs, replay("value", "direct").outputs) == (
                {"value": "77.00"},
                {"value": "10.03"},
            )


def test_an_entry_that_an_unchanged_script_would_rewrite_goes_to_the_browser(taught):
    with serving(texts()) as site:
        result = taught.replay("value", {"id": "a1003"}, url=site.url())
        assert (result.engine, result.outputs) == ("browser", {"value": "10.03"})
        unknown = taught.replay("value", {"id": "A2003"}, url=site.url())
        assert (unknown.engine, unknown.outcome.code) == ("direct", "NOT_FOUND")


def test_a_hidden_message_is_not_taken_for_an_outcome(taught):
    files = texts()
    files["member"] = "<p class=old>No such member.</p>" + MEMBER
    with serving(files) as site:
        result = taught.replay("table", {"id": "A1003"}, url=site.url())
        assert (result.engine, result.outputs["table"][0]["Balance"]) == ("browser", "10.03")
