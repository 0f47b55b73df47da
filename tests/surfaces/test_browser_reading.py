"""What the browser surface sees on scripted pages, and when it says that more is to come."""
# ruff: noqa: E501  (white space in a test page would change it)

import asyncio
import threading

import pytest

from tests.site import Reply
from tests.surfaces.tab import elements

OLD_LIBRARIES = """<script>
Array.prototype.toJSON = Object.prototype.toJSON = () => "broken";
for (const name of ["map", "filter", "find", "some", "forEach", "entries", "reverse"]) Array.prototype[name] = null;
Array.from = JSON.stringify = Object.keys = Function.prototype.bind = null;
var Map, Set, Promise, Element, Event, scheduler, parent; Map = Set = Promise = Element = Event = scheduler = parent = 1;
</script>"""


async def test_patched_builtins_do_no_harm(tab):
    await tab.show(
        OLD_LIBRARIES + "<input id=f onkeyup=1><select id=s><option>a<option>b</select><a id=a href=/n>n</a>"
    )
    await tab.do("fill", "f", "ok")
    await tab.do("select", "s", "b")
    assert (tab.facts("f")["@value"], tab.facts("s")["@value"]) == ("ok", "b")
    await tab.do("click", "a")
    assert tab.text() == "Not found"


async def test_written_inline_and_sandboxed_frames_are_read_and_used(tab):
    await tab.show(
        """<iframe id=w></iframe><iframe srcdoc="Inline"></iframe><iframe sandbox src=/plain></iframe>
        <button id=again onclick="write2('Second')">Again</button><script>
        function write2(text) {
          const inner = w.contentDocument; inner.open();
          inner.write(`<button id=b onclick="this.textContent='Hit'">${text}</button>`);
        } write2("First")</script>""",
        plain="<a id=plain href=/next>Plain</a>",
        next="Next",
    )
    assert tab.text() == "Again First Inline Plain"
    await tab.do("click", "again")
    assert tab.text("b") == "Second"
    await tab.do("click", "b")
    await tab.do("click", "plain")
    assert tab.text() == "Again Hit Inline Next"


async def test_a_page_that_may_run_no_script_is_read(tab):
    await tab.show(
        Reply("<a id=go href=/next>Go</a>", headers={"Content-Security-Policy": "sandbox"}), next="Next"
    )
    await tab.do("click", "go")
    assert tab.text() == "Next"


async def test_a_frame_of_another_site_is_read_used_and_gated(connect, other):
    origin = other.origin.replace("127.0.0.1", "localhost")
    other.pages = {
        "/": "<form action=/find><input name=q onkeydown=1><button id=go>Go</button></form>",
        "/find": "Found",
    }
    tab = await connect(also=[origin])
    seen = await tab.show(f"<div style='height:2000px'></div><iframe name=far src={origin}></iframe>")
    assert [document.frame for document in seen.documents] == ["", "far"]
    await tab.do("fill", "q", "lee")
    await tab.do("click", "go")
    assert (tab.text(), tab.request("/find?q=lee").status) == ("Found", 200)


async def test_shadow_trees_are_flattened(tab):
    await tab.show(
        """<div id=host><b>slotted</b></div><script>
        host.attachShadow({mode: "closed"}).innerHTML =
          `<p>before</p><slot></slot><input id=f><button id=b onclick="this.textContent='hit'">after</button>`</script>"""
    )
    assert tab.text() == "before slotted after"
    await tab.do("fill", "f", "x")
    await tab.do("click", "b")
    assert (tab.text("b"), tab.facts("f")["@value"]) == ("hit", "x")


async def test_style_and_handlers_become_facts(tab):
    await tab.show(
        """<style>#menu ul {display:none} #menu:hover > ul {display:block} .off {position:absolute;left:-9999px}</style>
        <div id=app><div id=heard>a</div><div id=hand style="cursor:pointer"><span id=inner>b</span></div><input></div>
        <div id=menu>Menu<ul><li><a id=item href=/x>Item</a></ul></div><p class=off>Away</p><p style="opacity:0">Faded</p>
        <div style="display:flex"><span id=flex>c</span></div><div id=inline style="display:inline">d</div>
        <table><tr><td id=bold style="font-weight:bold">e</table>
        <div id=pane style="height:20px;overflow:auto"><p style="height:200px">f</div>
        <script>for (const each of [app, heard, document.body]) each.addEventListener("click", () => {})</script>"""
    )
    found = {
        id_: [fact for fact in tab.facts(id_) if fact[0] == "@"] for id_ in ("app", "heard", "hand", "inner")
    }
    assert found == {"app": [], "heard": ["@click"], "hand": ["@click"], "inner": []}
    for id_, fact in {"menu": "@hover", "flex": "@block", "inline": "@inline", "bold": "@bold"}.items():
        assert fact in tab.facts(id_)
    assert tab.text() == "a b Menu c d e f"
    assert tab.facts("pane")["@scroll"] == "down"
    await tab.do("scroll", "pane", "down")
    assert tab.facts("pane")["@scroll"] == "up down"
    await tab.do("hover", "menu")
    await tab.do("click", "item")
    assert len(tab.site.to("/x")) == 1


async def test_a_revealed_password_stays_in_the_page(tab):
    await tab.show(
        "<input id=p type=password value=hunter2><button id=show onclick=\"p.type='text'\">Show</button>"
    )
    await tab.do("click", "show")
    assert tab.facts("p")["@value"] == "***"


async def test_a_long_table_is_whole_and_follows_a_scripted_value(tab):
    rows = "".join(f"<tr><td>{n}<td>Name {n}<td>1.00" for n in range(5000))
    seen = await tab.show(
        f"<input id=f><iframe srcdoc='<button id=b onclick=\"parent.f.value=7\">b</button>'></iframe><table>{rows}</table>"
    )
    assert sum(element[0] == "tr" for element in elements(seen.documents[0].root)) == 5000
    assert (await tab.settle()).documents[0] is seen.documents[0]
    await tab.do("click", "b")
    assert tab.facts("f")["@value"] == "7"


@pytest.mark.parametrize(
    "control",
    [
        "<a id=go href=/slow>Go</a>",
        "<form action=/slow method=post><button id=go>Go</button></form>",
        "<form name=f action=/slow></form><a id=go href='javascript:document.f.submit()'>Go</a>",
        "<button id=go onclick=\"location='/slow'\">Go</button>",
        "<a id=go href=/slow target=inner>Go</a><iframe name=inner></iframe>",
        "<form action=/slow target=inner><button id=go>Go</button></form><iframe name=inner></iframe>",
        "<a id=go href=/slow target=_blank>Go</a>",
        "<form action=/slow method=post target=_blank><button id=go>Go</button></form>",
        "<button id=go onclick=\"window.open('/slow')\">Go</button>",
        "<form action=/slow target=w onsubmit=\"window.open('', 'w')\"><button id=go>Go</button></form>",
    ],
)
async def test_the_old_page_never_looks_settled_after_a_navigation(tab, control):
    release = threading.Event()
    await tab.show(control, slow=lambda hit: release.wait(20) and "New")
    await tab.surface.click(tab.handle("go"))
    assert (await tab.surface.snapshot()).loading
    release.set()
    await tab.until(lambda seen: not seen.loading)
    assert "New" in tab.text()


@pytest.mark.parametrize("href", ["#part", "javascript:void 0", "javascript:history.pushState(0,'','/p')"])
async def test_a_link_that_goes_nowhere_settles(tab, href):
    before = await tab.show(f'<a id=go href="{href}">Go</a>')
    assert (await tab.do("click", "go")).documents[0].id == before.documents[0].id


@pytest.mark.parametrize(
    "script",
    [
        "fetch('/slow').then(r => r.text()).then(t => out.textContent = t)",
        "x = new XMLHttpRequest; x.open('GET', '/slow'); x.onload = () => out.textContent = x.response; x.send()",
    ],
)
async def test_fetching_lasts_until_the_page_has_the_answer(tab, script):
    release = threading.Event()
    await tab.show(
        f'<button id=go onclick="{script}">Go</button><p id=out>Old',
        slow=lambda hit: release.wait(20) and "New",
    )
    await tab.surface.click(tab.handle("go"))
    assert (await tab.surface.snapshot()).fetching
    release.set()
    await tab.until(lambda seen: not seen.fetching)
    assert tab.text("out") == "New"
    assert (tab.request("/slow").navigation, tab.request("/slow").done) == (False, True)


async def test_an_unread_answer_and_an_abandoned_request_end_fetching(tab):
    release = threading.Event()
    await tab.show(
        "<button id=go onclick=\"fetch('/slow'); location='/next'\">Go</button><script>fetch('/unread')</script>",
        unread=Reply("x", headers={"Cache-Control": "no-store"}),
        slow=lambda hit: release.wait(30) and "",
        next="Next",
    )
    await tab.do("click", "go")
    release.set()
    assert tab.text() == "Next"


@pytest.mark.parametrize(
    ("script", "late"),
    [
        ("setTimeout(() => out.textContent = 'New', 150)", True),
        ("setTimeout('out.textContent = `New`', 150)", True),
        ("new Promise(done => setTimeout(done, 150)).then(() => out.textContent = 'New')", True),
        ("setTimeout(() => fetch('/new').then(() => out.textContent = 'New'), 150)", True),
        ("setTimeout(() => location = '/new', 150)", True),
        ("out.animate({opacity: [1, 0.5]}, 150).onfinish = () => out.textContent = 'New'", False),
        ("out.textContent = 'New'; setTimeout(() => {}, 50); clearTimeout(setTimeout(alert, 1900))", False),
    ],
)
async def test_short_timers_are_waited_for_and_blamed(tab, script, late):
    await tab.show(f'<button id=go onclick="{script}">Go</button><p id=out>Old', new="<p id=out>New")
    seen = await tab.do("click", "go")
    assert (tab.text("out"), seen.late) == ("New", late)


async def test_endless_timers_polls_and_spinners_settle(tab):
    await tab.show(
        """<style>@keyframes spin {to {rotate: 1turn}}</style><p style="animation: spin 1s infinite">Busy</p><script>
        (function tick() { setTimeout(tick, 10) })();
        (function poll() { fetch("/").then(() => setTimeout(poll, 100)) })()</script>"""
    )
    assert tab.text() == "Busy"


async def test_a_change_wakes_the_waiter_with_no_polling(tab, monkeypatch):
    monkeypatch.setattr("byrote.surfaces.browser.surface._LOOK_AGAIN", 3600)
    await tab.show("<p id=out>0</p><script>setInterval(() => out.textContent++, 30)</script>")
    goal = int(tab.text()) + 5
    await asyncio.wait_for(tab.until(lambda _: int(tab.text()) >= goal), 15)
    assert int(tab.text()) >= goal


async def test_locale_and_time_zone_are_the_connections(connect):
    tab = await connect(locale="de-DE", time_zone="Asia/Tokyo")
    await tab.show("<script>document.write(new Date(0).toLocaleString())</script>")
    assert tab.text() == "1.1.1970, 09:00:00"
    assert tab.site.hits[0].headers["Accept-Language"].startswith("de-DE")
