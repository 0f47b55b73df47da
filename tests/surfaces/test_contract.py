"""What every surface shows and does on pages that need no script."""

import pytest

from tests.site import Reply, redirect
from tests.surfaces.tab import refusal

FORM = """<form method=post action=/save>
<input name=who value=old><input name=pin type=password><textarea name=note></textarea>
<select name=kind><option value=c>Checking<option value=s>  Savings  plan<option disabled>Loan</select>
<input type=checkbox name=urgent value=yes><input type=hidden name=token value=t>
<input name=fixed readonly value=1><button id=off disabled>Off</button>
<button id=save name=do value=save>Save</button></form>"""


async def test_a_document_reports_where_it_came_from(surface):
    seen = await surface.show(Reply("<title>Oops</title><base href=/app/><p>It <b>broke</b>", 500))
    (document,) = seen.documents
    assert (document.frame, document.title, document.status) == ("", "Oops", 500)
    assert (document.url, document.base) == (surface.site.url(), surface.site.url("/app/"))
    assert surface.text() == "It broke"


async def test_invisible_content_is_left_out(surface):
    await surface.show(
        """<p>Shown<p hidden>a<p style="display:none">b<p style="visibility:hidden">c</p>
        <input type=hidden name=token><input type=file name=file style="display:none">
        <details><summary>More</summary>d</details><p style="margin-top:3000px">Far"""
    )
    assert surface.text() == "Shown More Far"
    assert surface.has("file") and not surface.has("token")


async def test_fields_report_their_state_but_no_password(surface):
    await surface.show(FORM + "<input name=kept type=password value=hunter2>")
    await surface.do("fill", "pin", "s3cret")
    await surface.do("click", "urgent")
    assert surface.facts("who") == {"name": "who", "@value": "old"}
    assert surface.facts("kind")["@options"] == "Checking\nSavings plan"
    assert surface.facts("pin")["@value"] == "***"
    assert "@checked" in surface.facts("urgent")
    assert "s3cret" not in repr(surface.seen) and "hunter2" not in repr(surface.seen)


async def test_a_form_sends_what_was_entered(surface):
    await surface.show(FORM, save="Saved")
    await surface.do("fill", "who", 'Zoë "{x}" <b>&')
    await surface.do("fill", "note", "one\ntwo")
    await surface.do("select", "kind", "Savings plan")
    await surface.do("click", "urgent")
    await surface.do("click", "save")
    assert surface.text() == "Saved"
    assert [hit.form for hit in surface.site.to("/save")] == [
        {"who": 'Zoë "{x}" <b>&', "pin": "", "note": "one\r\ntwo", "kind": "s", "urgent": "yes"}
        | {"token": "t", "fixed": "1", "do": "save"}
    ]


async def test_enter_submits_and_empty_text_clears(surface):
    await surface.show(
        "<form action=/find><input name=q value=old><button>Find</button></form>", find="Found"
    )
    await surface.do("fill", "q", "")
    await surface.do("press", "q", "Enter")
    assert [hit.query for hit in surface.site.to("/find")] == [{"q": ""}]


@pytest.mark.parametrize(
    ("action", "code"),
    [
        (("click", "off"), "DISABLED"),
        (("fill", "fixed", "2"), "DISABLED"),
        (("select", "kind", "Saving"), "NO_OPTION"),
        (("select", "kind", "Loan"), "NO_OPTION"),
        (("fill", "save", "x"), "UNSUPPORTED"),
    ],
)
async def test_an_impossible_action_is_refused(surface, action, code):
    await surface.show(FORM)
    assert (await refusal(surface.do(*action))).code == code


async def test_a_handle_dies_with_its_page(surface):
    first = await surface.show("<a id=again href=/>Again</a>")
    handle = surface.handle("again")
    second = await surface.do("click", "again")
    assert second.documents[0].id != first.documents[0].id
    assert (await refusal(surface.surface.click(handle))).code == "STALE"


async def test_only_the_frame_that_changed_is_a_new_object(surface):
    before = await surface.show(
        "<frameset cols=200,*><frame name=menu src=/menu><frame name=main src=/outer></frameset>",
        menu="<a id=go href=/two target=inner>Go</a>",
        outer="<iframe name=inner src=/one></iframe>",
        one="One",
        two="Two",
    )
    after = await surface.do("click", "go")
    assert [document.frame for document in after.documents] == ["", "menu", "main", "main/inner"]
    assert [a is b for a, b in zip(before.documents, after.documents, strict=True)] == [
        True,
        True,
        True,
        False,
    ]
    assert surface.facts("inner")["@frame"] == "main/inner"
    assert surface.text() == "Go Two"


async def test_cookies_survive_redirects_and_stay_with_their_surface(connect, engine, site):
    first, second = await connect(engine), await connect(engine)
    home = lambda hit: f"cookie {hit.headers['Cookie']}"  # noqa: E731
    await first.show(redirect("/home", headers={"Set-Cookie": "id=1"}), home=home)
    await second.show(home)
    assert (first.text(), second.text()) == ("cookie id=1", "cookie None")


async def test_a_legacy_encoding_is_read_and_sent(surface):
    html = "<p id=p>Café €</p><form method=post action=/save><input name=q><button id=go>Go</button></form>"
    await surface.show(
        Reply(html.encode("cp1252"), headers={"Content-Type": "text/html; charset=windows-1252"})
    )
    assert surface.text("p") == "Café €"
    await surface.do("fill", "q", "é€")
    await surface.do("click", "go")
    assert surface.site.to("/save")[0].body == b"q=%E9%80"
    assert "é€".encode(surface.request("/save").charset) == b"\xe9\x80"


@pytest.mark.parametrize(
    "control",
    [
        "<a id=get href=/file>Get</a>",
        "<a id=get href=/file download>Get</a>",
        "<a id=get href=/file target=_blank>Get</a>",
        "<form method=post action=/file><button id=get>Get</button></form>",
    ],
)
@pytest.mark.parametrize("verdict", ["allow", "once"])
async def test_a_download_lands_and_the_page_stays(surface, control, verdict):
    surface.verdicts["/file"] = verdict
    headers = {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=a.csv"}
    await surface.show(control, file=Reply("1,2", headers=headers))
    await surface.do("click", "get")
    assert [(file.name, file.content) for file in surface.surface.downloads] == [("a.csv", b"1,2")]
    assert surface.text() == "Get"
    assert (surface.request("/file").done, surface.request("/file").status) == (True, 200)


async def test_a_pdf_is_downloaded_and_not_shown(surface):
    await surface.show(
        "<a id=get href=/pdf>Get</a>", pdf=Reply("%PDF-", headers={"Content-Type": "application/pdf"})
    )
    await surface.do("click", "get")
    assert [file.content for file in surface.surface.downloads] == [b"%PDF-"]


@pytest.mark.parametrize("delay", [0, 1])
async def test_a_quick_refresh_is_waited_for(surface, delay):
    seen = await surface.show(f"<meta http-equiv=refresh content='{delay};url=/next'>Wait", next="Next")
    assert surface.text() == "Next"
    assert seen.late or not delay


async def test_a_challenge_for_a_password_ends_the_load(surface):
    await surface.show(Reply("Who?", 401, {"WWW-Authenticate": 'Basic realm="office"'}))
    assert (surface.request("/").done, surface.request("/").status) == (True, 401)


async def test_an_empty_answer_leaves_the_page(surface):
    await surface.show("<a id=go href=/none>Go</a>", none=Reply(status=204))
    await surface.do("click", "go")
    assert (surface.text(), surface.request("/none").status) == ("Go", 204)


async def test_a_new_tab_is_in_front_until_the_next_open(surface):
    await surface.show("<a id=go href=/tab target=_blank>Go</a>", tab="Tab")
    await surface.do("click", "go")
    assert surface.text() == "Tab"
    await surface.show("Home")
    assert surface.text() == "Home"
