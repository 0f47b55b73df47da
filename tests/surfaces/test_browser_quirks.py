"""Limits and faults of Chromium and its protocol, which the surface must keep from the page."""

import pytest

from tests.site import Reply, redirect

PAY = "<form method=post action=/pay><button id=pay>Pay</button></form>"


async def test_a_preflighted_request_follows_its_redirect(connect, other):
    cors = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
    other.pages["/old"] = lambda hit: (
        Reply(headers=cors) if hit.method == "OPTIONS" else redirect("/new", headers=cors)
    )
    other.pages["/new"] = Reply("Arrived", headers=cors)
    tab = await connect(also=[other.origin])
    await tab.show(
        f"""<p id=out></p><script>fetch("{other.url("/old")}", {{headers: {{"X-App": "1"}}}})
        .then(answer => answer.text()).catch(String).then(text => out.append(text))</script>"""
    )
    await tab.until(lambda _: tab.text("out"))
    assert tab.text("out") == "Arrived"


@pytest.mark.parametrize("verdict", ["allow", "once"])
async def test_headers_that_are_not_utf8_reach_the_browser_unchanged(tab, verdict):
    tab.verdicts["/pay"] = verdict
    await tab.show(
        PAY,
        pay=redirect("/done?for=Zoë", 303, {"Set-Cookie": "who=Renée"}),
        done=lambda hit: hit.headers["Cookie"],
    )
    await tab.do("click", "pay")
    assert (tab.text(), tab.requests[-1].url.partition("?")[2]) == ("who=Renée", "for=Zo%EB")


async def test_an_answer_too_large_for_the_pipe_spares_the_browser(tab, connect):
    bystander = await connect()
    tab.verdicts["/pay"] = "once"
    await tab.show(PAY, pay=Reply(bytes(80 * 2**20), headers={"Content-Type": "application/zip"}))
    await tab.do("click", "pay")
    await bystander.show("Alive")
    assert (bystander.text(), len(tab.site.to("/pay"))) == ("Alive", 1)
    assert tab.request("/pay").error == "too large"
