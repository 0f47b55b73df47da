"""The fence around the browser, and the life and death of its process."""
# ruff: noqa: E501  (white space in a test page would change it)

import asyncio
import sys
import threading
from pathlib import Path

import psutil
import pytest

from byrote.errors import SetupError
from byrote.surfaces.browser import Browser, find_browser
from byrote.surfaces.seam import Connection
from tests.site import DROP, redirect
from tests.surfaces.tab import refusal

PAY = "<form method=post action=/pay><button id=pay>Pay</button></form>"
PAYER = """
import asyncio, sys
from byrote.surfaces.browser import Browser
from byrote.surfaces.seam import Connection

async def main():
    browser = Browser()
    gate = lambda request: "once" if request.method == "POST" else "allow"
    surface = await browser.surface(Connection((sys.argv[1],), gate))
    await surface.open(sys.argv[1])
    await asyncio.sleep(60)

asyncio.run(main())
"""


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def profile_of(processes):
    flags = (flag for process in processes for flag in process.cmdline())
    return Path(next(flag for flag in flags if flag.startswith("--user-data-dir=")).partition("=")[2])


@pytest.mark.parametrize("settings", [{}, {"gate_assets": True}, {"basic_auth": ("a", "b")}])
async def test_nothing_of_any_kind_reaches_another_origin(connect, other, settings):
    tab, far = await connect(**settings), other.origin
    await tab.show(
        f"""<link rel=stylesheet href={far}/css><link rel=prefetch href={far}/pre><script src={far}/js></script>
        <img src={far}/img><img src=/hop><img src=/own><iframe src={far}/frame></iframe><p id=out></p><script>
        fetch("{far}/fetch", {{mode: "no-cors"}}); navigator.sendBeacon("{far}/beacon", "x");
        new WebSocket("{far.replace("http", "ws")}/socket").onerror = () => out.append("socket ");
        new Worker(URL.createObjectURL(new Blob([`fetch("{far}/worker").catch(() => postMessage(0))`])))
          .onmessage = () => out.append("worker ")</script>""",
        hop=redirect(other.url("/hopped")),
    )
    await tab.until(lambda _: {"socket", "worker"} <= set(tab.text().split()))
    assert other.hits == []
    assert len(tab.site.to("/own")) == 1
    assert {tab.request(end).error for end in ("/img", "/js", "/frame", "/fetch", "/beacon")} == {"blocked"}
    assert tab.request("/img").asset and not tab.request("/fetch").asset


async def test_workers_are_gated_and_background_workers_are_absent(tab):
    tab.verdicts["/pay"] = "block"
    await tab.show(
        """<p id=out></p><script>new Worker(URL.createObjectURL(new Blob(
        [`fetch(location.origin + "/pay", {method: "POST"}).finally(() => postMessage(0))`])))
        .onmessage = () => out.append(typeof navigator.serviceWorker, " ", typeof SharedWorker)</script>"""
    )
    await tab.until(lambda _: tab.text())
    assert (tab.text(), tab.site.to("/pay")) == ("undefined undefined", [])


async def test_a_background_write_is_sent_once(tab):
    tab.verdicts["/pay"] = "once"
    send = "fetch('/pay', {method: 'POST', body: new Blob(['5'])}).catch(() => this.append(' failed'))"
    await tab.show(f'<button id=pay onclick="{send}">Pay</button>', pay=DROP)
    await tab.do("click", "pay")
    assert ([hit.body for hit in tab.site.to("/pay")], tab.text()) == ([b"5"], "Pay failed")


async def test_a_file_that_a_person_picks_survives_a_write(tab, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    tab.verdicts["/pay"] = "once"
    await tab.show(PAY.replace(">", " enctype=multipart/form-data><input type=file name=f>", 1))
    session = tab.surface._context.front.session
    field = await session.ask("Runtime.evaluate", expression="document.forms[0].f")
    files = [str(tmp_path / "a.txt")]
    await session.ask("DOM.setFileInputFiles", objectId=field["result"]["objectId"], files=files)
    async with asyncio.timeout(30):  # until the page has read the file, the write is held back
        while not tab.site.to("/pay"):
            await tab.do("click", "pay")
    assert [hit.files for hit in tab.site.to("/pay")] == [{"f": ("a.txt", b"hello")}]


async def test_only_web_addresses_are_opened(tab, tmp_path):
    assert (await refusal(tab.surface.open(tmp_path.as_uri()))).code == "UNSUPPORTED"


async def test_an_unknown_time_zone_is_an_error(connect):
    assert "timezone" in (await refusal(connect(time_zone="Mars/Olympus"))).message


async def test_a_write_is_seen_through_after_its_page_has_gone(tab):
    release = threading.Event()
    tab.verdicts["/pay"] = "once"
    await tab.show(PAY, pay=lambda hit: release.wait(20) and "Paid")
    await tab.surface.click(tab.handle("pay"))
    await eventually(lambda: tab.site.to("/pay"))
    await tab.show("Elsewhere")
    assert not tab.request("/pay").done
    release.set()
    await tab.until(lambda _: tab.request("/pay").done)
    assert (tab.request("/pay").status, len(tab.site.to("/pay"))) == (200, 1)


async def test_closing_a_surface_does_not_repeat_its_write(tab, connect):
    release = threading.Event()
    tab.verdicts["/pay"] = "once"
    await tab.show(PAY, pay=lambda hit: release.wait(20) and "Paid")
    await tab.surface.click(tab.handle("pay"))
    await eventually(lambda: tab.site.to("/pay"))
    await tab.surface.close()
    await (await connect()).show("Later")
    release.set()
    assert (len(tab.site.to("/pay")), tab.request("/pay").error) == (1, "dropped")
    assert (await refusal(tab.surface.snapshot())).code == "SURFACE_LOST"


@pytest.mark.parametrize("send", ["document.forms[0].submit()", "fetch('/pay', {method: 'POST'})"])
async def test_a_killed_parent_leaves_no_browser_no_profile_and_one_write(site, send):
    release = threading.Event()
    site.pages = {"/": f"{PAY}<script>{send}</script>", "/pay": lambda hit: release.wait(30) and "Paid"}
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", PAYER, site.origin)
    await eventually(lambda: site.to("/pay"))
    children = psutil.Process(parent.pid).children(recursive=True)
    profile = profile_of(children)
    parent.kill()
    await parent.wait()
    await eventually(lambda: not any(map(is_running, children)))
    release.set()
    assert (len(site.to("/pay")), profile.exists()) == (1, False)


async def test_one_process_serves_all_and_is_replaced_when_it_dies(site):
    browser, connection = Browser(), Connection((site.origin,), lambda request: "allow")
    before = set(psutil.Process().children())
    first, _ = await asyncio.gather(browser.surface(connection), browser.surface(connection))
    (launcher,) = set(psutil.Process().children()) - before
    profile = profile_of([launcher])
    for process in launcher.children(recursive=True):
        process.kill()
    assert (await refusal(first.snapshot())).code == "SURFACE_LOST"
    again = await browser.surface(connection)
    assert (await again.snapshot()).documents[0].url == "about:blank"
    children = [child for child in psutil.Process().children() if child not in before]
    second_profile = profile_of(children)
    await browser.close()
    assert not (profile.exists() or second_profile.exists() or any(map(is_running, children)))


async def test_a_missing_browser_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("BYROTE_BROWSER", str(tmp_path / "absent"))
    assert find_browser() is None
    with pytest.raises(SetupError, match="apt install chromium"):
        await Browser().surface(Connection((), lambda request: "block"))


async def test_a_browser_that_will_not_start_says_why(monkeypatch, tmp_path):
    program = tmp_path / "browser"
    program.write_text("#!/bin/sh\necho 'No usable sandbox!' >&2\n")
    program.chmod(0o755)
    monkeypatch.setenv("BYROTE_BROWSER", str(program))
    with pytest.raises(SetupError, match="BYROTE_NO_SANDBOX=1"):
        await Browser().surface(Connection((), lambda request: "block"))
