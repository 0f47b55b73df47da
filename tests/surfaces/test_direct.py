"""What is particular to the direct surface. The contract suite covers what all surfaces share."""

import threading
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.errors import Stop
from byrote.practice import PASSWORD, USER, PracticeApp
from byrote.surfaces.direct import DirectSurface
from byrote.surfaces.direct.encoding import decode, resolve
from byrote.surfaces.direct.forms import submission
from byrote.surfaces.direct.page import Page
from byrote.surfaces.seam import Connection, Download, Handle
from tests.site import DROP, Reply, redirect


def walk(element):
    yield element
    for child in element[3]:
        if not isinstance(child, str):
            yield from walk(child)


def text_of(element):
    return "".join(child if isinstance(child, str) else text_of(child) for child in element[3])


class User:
    def __init__(self, origin):
        self.requests = []
        self.surface = DirectSurface(Connection((origin,), self.gate))

    def gate(self, request):
        self.requests.append(request)
        return "block" if "forbidden" in request.url else "once" if "pay" in request.url else "allow"

    async def settle(self):
        while self.surface.loading:
            await self.surface.changed(5)
        self.seen = await self.surface.snapshot()
        self.text = "|".join(text_of(document.root) for document in self.seen.documents)

    async def open(self, url):
        await self.surface.open(url)
        await self.settle()

    async def do(self, action, label, *values):
        """Act on the last element with this text, name or value."""
        *_, handle = (
            Handle(document.id, element[2])
            for document in self.seen.documents
            for element in walk(document.root)
            if label in (element[1].get("name"), element[1].get("value")) or element[3] == [label]
        )
        await getattr(self.surface, action)(handle, *values)
        await self.settle()

    async def answer(self, accept):
        await self.surface.answer(accept)
        await self.settle()


@pytest.fixture
async def user(site):
    site.pages["/to"] = "arrived"
    user = User(site.origin)
    yield user
    await user.surface.close()


@pytest.fixture
def show(site, user):
    async def show(page):
        site.pages["/"] = page
        await user.open(site.url())

    return show


async def test_a_lookup_and_a_transfer_in_the_practice_app():
    with PracticeApp(members=5) as app:
        user = User(f"http://127.0.0.1:{app.port}")
        await user.open(app.url())
        await user.do("fill", "uid", USER)
        await user.do("fill", "pwd", PASSWORD)
        await user.do("press", "pwd", "Enter")
        before = user.seen.documents
        await user.do("click", "Member Search")
        await user.do("fill", "q", "1002")
        await user.do("click", "Search")
        await user.do("click", app.bank().members["1002"].name)
        assert f"${app.bank().balance('1002'):,}" in user.text
        assert [old is new for old, new in zip(before, user.seen.documents, strict=True)] == [True] * 3 + [
            False
        ]
        await user.do("click", "Transfer Funds")
        await user.do("select", "src", "Savings")
        await user.do("select", "dst", "Checking")
        await user.do("fill", "amt", "5")
        for accept in (False, True):
            await user.do("click", "Post Transfer")
            assert (user.seen.dialog.text, app.bank().transfers) == ("Post this transfer?", [])
            await user.answer(accept)
        assert [transfer.member for transfer in app.bank().transfers] == ["1002"]
        await user.surface.close()


@pytest.mark.parametrize(
    ("controls", "sent"),
    [
        ("<input name=a value='x y&é*~'><input value=nameless>", "a=x+y%26%C3%A9*%7E"),
        ("<input type=checkbox name=a checked><input type=checkbox name=b>", "a=on"),
        ("<input type=radio name=a value=1 checked><input type=radio name=a value=2 checked>", "a=2"),
        ("<select name=a><option disabled>0<option> 1  2 <option>3</select>", "a=1+2"),
        ("<select name=a multiple><option selected>1<option>2<option selected>3</select>", "a=1&a=3"),
        ("<select name=a size=3><option>1</select><select name=b></select>", ""),
        ("<textarea name=a>\n1\n2</textarea>", "a=1%0D%0A2"),
        ("<input name=a disabled><fieldset disabled><legend><input name=b></legend><input name=c>"
         "</fieldset>", "b="),
        ("<div hidden><input name=a value=1></div><template><input name=b></template>", "a=1"),
        ("<input type=submit name=other><input name=a form=elsewhere>", ""),
        ("<input type=hidden name=_charset_><input type=file name=f>", "_charset_=UTF-8&f="),
    ],
)  # fmt: skip
async def test_what_a_form_sends(site, user, show, controls, sent):
    await show(f"<form method=POST action=to>{controls}<button>Go</button></form>")
    await user.do("click", "Go")
    assert site.to("/to")[0].body.decode() == sent


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("<table><form action=to><tr><td><input name=a></td></tr><input type=submit name=go value=1></form>"
         "<form><tr><td><input name=b></form></table><input name=c>", {"a": "", "go": "1"}),
        ("<div><form action=to></div><!-- </form> --><input name=a><button name=go></button></form>"
         "<input name=b>", {"a": "", "go": ""}),
        ("<form id=f action='to?old=1'></form><input name=a form=f><input type=image name=go form=f>",
         {"a": "", "go.x": "0", "go.y": "0"}),
        ("<form method=post action=no><input name=a required>"
         "<button name=go value=2 formaction=to formmethod=get formnovalidate>", {"a": "", "go": "2"}),
    ],
)  # fmt: skip
async def test_which_form_owns_a_control(site, user, show, page, query):
    await show(page)
    await user.do("click", "go")
    assert [(hit.method, hit.query) for hit in site.to("/to")] == [("GET", query)]


@pytest.mark.parametrize(
    ("rest", "queries"),
    [
        ("", [{"a": "abc"}]),
        ("<input name=b>", []),
        ("<button name=first></button><button name=second></button>", [{"a": "abc", "first": ""}]),
        ("<button disabled></button>", []),
        ("<input name=b required><button></button>", []),
    ],
)
async def test_enter_submits_as_a_browser_would(site, user, show, rest, queries):
    await show(f"<form action=to><input name=a maxlength=3>{rest}</form>")
    await user.do("fill", "a", "abcdef")
    await user.do("press", "a", "Enter")
    assert [hit.query for hit in site.to("/to")] == queries


async def test_labels_reset_details_and_uploads(site, user, show, tmp_path):
    await show(
        "<form method=post action=to enctype=multipart/form-data><input name=a value=old><input type=reset "
        "name=undo><details><summary>More</summary><label for=c>Tick</label><input id=c type=checkbox name=c>"
        "</details><input type=file name=f hidden><button>Go</button></form>"
    )
    first = user.seen.documents[0]
    assert "Tick" not in user.text
    await user.do("fill", "a", "new")
    assert [each[1]["@value"] for each in walk(first.root) if each[1].get("name") == "a"] == ["old"]
    await user.do("click", "undo")
    await user.do("click", "More")
    await user.do("click", "Tick")
    (tmp_path / "é.bin").write_bytes(b"\0\n\xff")
    await user.do("upload", "f", tmp_path / "é.bin")
    await user.do("click", "Go")
    [hit] = site.to("/to")
    assert (hit.form, hit.files) == ({"a": "old", "c": "on"}, {"f": ("é.bin", b"\0\n\xff")})


async def test_a_legacy_character_set(site, user, show):
    page = "<meta charset=ISO-8859-1>€5<form method=post action='to?é'><input name=a></form>"
    await show(Reply(page.encode("cp1252"), headers={"Content-Type": "text/html"}))
    assert user.text == "€5"
    await user.do("fill", "a", "é€中")
    await user.do("press", "a", "Enter")
    assert (user.requests[-1].url, site.hits[-1].body) == (site.url("/to?%E9"), b"a=%E9%80%26%2320013%3B")


@pytest.mark.parametrize(
    ("target", "frames"),
    [
        ("", {"": "/", "outer": "/outer", "outer/inner": "/to", "side": "/side"}),
        ("target=side", {"": "/", "outer": "/outer", "outer/inner": "/inner", "side": "/to"}),
        ("target=_parent", {"": "/", "outer": "/to", "side": "/side"}),
        ("target=_top", {"": "/to"}),
        ("target=_blank", {"": "/to"}),
    ],
)
@pytest.mark.parametrize("link", ["<a href=to {}>Go</a>", "<base {}><a href=to>Go</a>"])
async def test_targets(site, user, show, target, frames, link):
    site.pages |= {"/outer": "<iframe name=inner src=inner></iframe>", "/inner": link.format(target)}
    await show("<frameset><frame name=outer src=outer><frame name=side src=side></frameset>")
    await user.do("click", "Go")
    assert {each.frame: each.url.removeprefix(site.origin) for each in user.seen.documents} == frames


@pytest.mark.parametrize(
    "control",
    [
        "<a name=x href='javascript:go()'>x</a>",
        "<a name=x href=# onclick=go()>x</a>",
        "<a name=x href=to data-method=delete>x</a>",
        "<a name=x href=to onclick=\"return confirm('Pay ' + sum)\">x</a>",
        "<div name=x onclick=go()>x</div>",
        "<form action=to><input type=button name=x></form>",
        "<form action=to><input type=submit name=x onclick=\"this.form.op.value='pay'\"></form>",
        "<form action=to onsubmit='send(); return false'><input type=submit name=x></form>",
    ],
)
async def test_what_only_a_script_can_do_is_refused(site, user, show, control):
    await show(control)
    with pytest.raises(Stop, match="the browser engine") as stop:
        await user.do("click", "x")
    assert (stop.value.code, len(site.hits)) == ("UNSUPPORTED", 1)


async def test_each_confirm_is_asked_in_turn(site, user, show):
    await show(
        "<form action=to onsubmit=\"if (!confirm('Really?')) return false;\">"
        r"""<button onclick="return confirm('It\'s \u00e9\nfinal')">Go</button></form>"""
    )
    await user.do("click", "Go")
    assert user.seen.dialog.text == "It's é\nfinal"
    await user.answer(True)
    assert (user.seen.dialog.text, site.to("/to")) == ("Really?", [])
    await user.answer(True)
    assert user.text == "arrived"


async def test_what_shows(user, show):
    await show(
        "<p hidden>1<p style='color:red; DISPLAY: none !important'>2<p style=visibility:hidden>3</p>"
        "<script>4</script><dialog>5</dialog><noscript>shown</noscript><iframe hidden src=to></iframe>"
    )
    assert user.text == "shown"


async def test_every_hop_passes_the_gate(site, user, show):
    site.pages |= {"/a": redirect("/b", 307), "/b": redirect("/forbidden", 303)}
    await show("<form method=post action=a><button name=n value=1>Go</button></form>")
    await user.do("click", "Go")
    assert [
        (each.method, each.body, each.redirected, each.error, each.done) for each in user.requests[1:]
    ] == [
        ("POST", b"n=1", False, "", True),
        ("POST", b"n=1", True, "", True),
        ("GET", b"", True, "blocked", True),
    ]
    assert not site.to("/forbidden")


async def test_a_dropped_write_is_not_repeated_and_leaves_no_old_page(site, user, show):
    site.pages["/pay"] = DROP
    await show("<a href=pay>Pay</a>")
    await user.do("click", "Pay")
    assert (len(site.to("/pay")), user.text, user.seen.documents[0].status) == (1, "", 0)


async def test_refresh(user, show):
    await show("<meta http-equiv=Refresh content=\"0; URL='to'\">")
    assert user.text == "arrived"
    await show("<meta http-equiv=refresh content='1;url=to'>Wait")
    assert (user.text, user.seen.timers) == ("Wait", True)
    await user.surface.changed(30)
    await user.settle()
    assert (user.text, user.seen.timers, user.seen.late) == ("arrived", False, True)


async def test_a_download_in_a_new_tab(site, user, show):
    site.pages["/file"] = Reply("a,b", headers={"Content-Disposition": 'attachment; filename="../x.csv"'})
    await show("<a href=file target=_blank>Get</a>")
    await user.do("click", "Get")
    assert (user.text, user.surface.downloads) == ("Get", [Download("x.csv", b"a,b")])


async def test_a_slow_page_can_be_abandoned(site, user):
    release = threading.Event()
    site.pages["/slow"] = lambda _: release.wait(30) and "late"
    await user.surface.open(site.url("/slow"))
    await user.surface.changed(0.01)
    assert user.surface.loading
    await user.open(site.url("/to"))
    release.set()
    assert (user.text, user.requests[0].done, user.requests[0].error) == ("arrived", True, "dropped")


@pytest.mark.parametrize(
    ("page", "code"),
    [("<div>" * 2000, "PAGE_TOO_DEEP"), (redirect("/"), "REDIRECT_LOOP")],
    ids=["deep", "loop"],
)
async def test_endless_pages_stop_clearly(user, show, page, code):
    with pytest.raises(Stop) as stop:
        await show(page)
    assert stop.value.code == code
    await show("<iframe src=/></iframe>fine")
    assert user.text.startswith("fine")


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        ("", "http://h/a/b?q"),
        ("#x", "http://h/a/b?q#x"),
        ("?r=%2f'", "http://h/a/b?r=%2f%27"),
        (" ..\\c d\n/é ", "http://h/c%20d/%C3%A9"),
        ("//other", "http://other/"),
        ("c//d", "http://h/a/c//d"),
    ],
)
def test_addresses(reference, url):
    assert resolve("http://h/a/b?q#f", reference) == url


@pytest.mark.parametrize("label", ["nonsense", "base64", "unicode_escape", "utf-7", "undefined", "idna"])
def test_a_label_that_is_no_character_set_is_ignored(label):
    assert decode(b"\xe9", f"text/html; charset={label}", "cp1252") == ("é", "cp1252")


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\n")))
def test_typed_text_is_sent_unchanged(text):
    page = Page("<input name=a>", id=1, frame="", url="http://h/")
    [field] = page.fields.values()
    field.type(text)
    request = submission(page, {"method": "post"}, [field], None)
    assert parse_qsl(request.body.decode(), keep_blank_values=True) == [("a", text)]


SOUP = [
    "form",
    "/form",
    "table",
    "/table",
    "tr",
    "td",
    "input",
    "input hidden type=radio",
    "select",
    "option",
]
SOUP += [
    "/select",
    "textarea",
    "button",
    "svg",
    "details",
    "summary",
    "iframe",
    "frameset",
    "frame",
    "b",
    "!--",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(SOUP), max_size=25))
def test_in_any_tag_soup_each_handle_names_its_own_element(tags):
    page = Page("".join(f"<{tag}>" for tag in tags), id=1, frame="", url="http://h/")
    assert all(page.nodes[handle].tag == tag for tag, _, handle, _ in walk(page.document.root))
