"""What every surface lets out, and how often."""

import base64
import ssl

import pytest
import trustme

from tests.site import DROP, Site, redirect

PAY = "<form method=post action=/pay><input name=amount value=5><button id=pay>Pay</button></form>"


async def test_the_gate_sees_each_hop_with_its_body_and_fate(surface):
    await surface.show(PAY, pay=redirect("/done", 303), done="Done")
    await surface.do("click", "pay")
    pay, done = surface.request("/pay"), surface.request("/done")
    assert (pay.method, pay.body, pay.status, pay.done, pay.redirected) == (
        "POST",
        b"amount=5",
        303,
        True,
        False,
    )
    assert pay.content_type.startswith("application/x-www-form-urlencoded") and pay.navigation
    assert (done.method, done.status, done.done, done.redirected, done.error) == ("GET", 200, True, True, "")


async def test_a_blocked_navigation_leaves_the_page(surface):
    surface.verdicts["/pay"] = "block"
    await surface.show(PAY)
    await surface.do("click", "pay")
    assert (surface.text(), surface.site.to("/pay")) == ("Pay", [])
    assert (surface.request("/pay").done, surface.request("/pay").error) == (True, "blocked")


@pytest.mark.parametrize(
    "control",
    [
        "<a id=go href={other}/x>Go</a>",
        "<a id=go href={other}/x target=_blank>Go</a>",
        "<a id=go href=/hop>Go</a>",
        "<a id=go href=/hop download>Go</a>",
        "<form method=post action={other}/x><button id=go>Go</button></form>",
    ],
)
async def test_another_origin_receives_nothing_whatever_the_gate_says(surface, other, control):
    await surface.show(control.format(other=other.origin), hop=redirect(other.url("/x")))
    await surface.do("click", "go")
    assert (other.hits, surface.text(), surface.request("/x").error) == ([], "Go", "blocked")


async def test_a_write_is_sent_once_when_the_connection_drops(surface):
    surface.verdicts["/pay"] = "once"
    await surface.show(PAY, pay=DROP)
    await surface.do("click", "pay")
    assert len(surface.site.to("/pay")) == 1
    assert (surface.request("/pay").done, surface.request("/pay").error) == (True, "dropped")


async def test_a_write_keeps_cookies_uploads_and_redirects(surface, tmp_path):
    content = bytes(range(256)) * 8000
    (tmp_path / "scan.bin").write_bytes(content)
    surface.verdicts["/pay"] = "once"
    await surface.show(
        redirect("/form", headers={"Set-Cookie": "id=1; HttpOnly; SameSite=Strict"}),
        form="""<form method=post action=/pay enctype=multipart/form-data><input name=amount value=5>
        <input type=file name=scan hidden><input type=file name=unused><button id=pay>Pay</button></form>""",
        pay=redirect("/done", 303, {"Set-Cookie": ["a=2", "b=3; HttpOnly"]}),
        done=lambda hit: " ".join(sorted(hit.headers["Cookie"].split("; "))),
    )
    await surface.do("upload", "scan", tmp_path / "scan.bin")
    assert surface.facts("scan")["@value"] == "scan.bin"
    await surface.do("click", "pay")
    (hit,) = surface.site.to("/pay")
    assert (hit.form["amount"], hit.files["scan"], hit.headers["Cookie"]) == (
        "5",
        ("scan.bin", content),
        "id=1",
    )
    assert surface.text() == "a=2 b=3 id=1"


@pytest.mark.parametrize("verdict", ["allow", "once"])
async def test_a_server_that_is_down_is_unreachable(connect, engine, verdict):
    with Site() as gone:
        pass
    tab = await connect(engine, gone)
    tab.verdicts["/"] = verdict
    await tab.show("")
    assert (tab.request("/").done, tab.request("/").error) == (True, "unreachable")


async def test_a_private_authority_is_trusted_only_when_named(connect, engine, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=tls) as site:
        wary = await connect(engine, site)
        await wary.show("Private")
        assert (wary.request("/").error, site.hits) == ("tls", [])
        trusting = await connect(engine, site, ca_file=tmp_path / "ca.pem")
        await trusting.show("Private")
        assert trusting.text() == "Private"


async def test_basic_auth_goes_to_the_first_origin_only(connect, engine, site, other):
    other.pages["/"] = "Elsewhere"
    tab = await connect(engine, also=[other.origin], basic_auth=("ann", "pw"))
    await tab.show(f"<a id=go href={other.origin}>Go</a>")
    await tab.do("click", "go")
    assert site.to("/")[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:pw').decode()}"
    assert (tab.text(), other.to("/")[0].headers["Authorization"]) == ("Elsewhere", None)
