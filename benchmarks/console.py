"""Time from an operator's input in the console to the picture that shows its effect.

    uv run python -m benchmarks.console [--times N] [--service]

A second browser has the console's page open. Each click or key turns the app's page black or white, and
the clock, which is that page's own, stops when a picture of the new colour has been decoded there. With
--service, the session is on a separate worker, and everything passes through PostgreSQL.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import byrote
from byrote.console import Console
from byrote.surfaces.browser import find_browser
from tests.control.stack import Stack
from tests.postgres import fresh_database
from tests.site import Site

APP = """<script>let dark
const flip = () => document.body.style.background = (dark = !dark) ? '#000' : '#fff'</script>
<button onclick=flip() style='position:fixed;left:0;top:0;width:50%;height:20%'>Flip</button>
<input aria-label=Text oninput=flip() style='position:fixed;left:50%;top:0;width:50%;height:20%'>"""
STOPWATCH = """() => {
  const [picture, canvas] = [document.getElementById("picture"), new OffscreenCanvas(1, 1).getContext("2d")];
  let began, dark = false;
  window.timings = [];
  for (const type of ["mouseup", "keydown"]) addEventListener(type, () => (began = performance.now()), true);
  picture.addEventListener("load", () => {
    canvas.drawImage(picture, 600, 600, 1, 1, 0, 0, 1, 1);
    const now = canvas.getImageData(0, 0, 1, 1).data[0] < 128;
    if (now !== dark) timings.push(performance.now() - began);
    dark = now;
  });
}"""


def measure(link, times, key=None):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser())
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(link)
        if key:
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
        page.get_by_role("button", name="Take over").click()
        page.get_by_text("You have control").wait_for()
        page.evaluate(STOPWATCH)
        box = page.locator("#keys").bounding_box()

        def click(across):
            page.mouse.click(box["x"] + box["width"] * across, box["y"] + box["height"] * 0.1)

        def timed(act):
            for _ in range(times):
                count = page.evaluate("timings.length")
                act()
                while page.evaluate("timings.length") == count:
                    page.wait_for_timeout(100)
            return page.evaluate("timings.splice(0)")

        timings = {"click": timed(lambda: click(0.25))}
        click(0.75)
        timings["key"] = timed(lambda: page.keyboard.press("a"))
        page.get_by_role("button", name="Abort").click()
        page.locator("#yours").wait_for(state="hidden")
        browser.close()
    return timings


def in_process(url, folder, times):
    with byrote.Workspace(folder) as workspace:
        links = Queue()
        console = Console(lambda link, _: links.put(link))
        recording = ThreadPoolExecutor().submit(workspace.record, "flip", url, handoff=console)
        timings = measure(links.get(timeout=60), times)
        recording.exception()  # it was aborted
    return timings


def in_service(url, folder, times):
    """A lookup that is sent to the wrong app gets stuck on its first page."""
    with fresh_database() as database:
        stack = Stack.prepare(folder, database)
        try:
            stack.change_profile(tenants={"default": {"url": url}})
            api = stack.start(workers=1).api
            run = api.run("savings_balance", {"member_id": "1003"}, handoff=True, engine="browser")
            return measure(f"{stack.url}/console/#/handoffs/{run['run_id']}", times, api.key)
        finally:
            stack.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, default=40)
    parser.add_argument("--service", action="store_true")
    options = parser.parse_args()
    times = max(2, options.times)
    with Site({"/": APP}) as site, TemporaryDirectory() as folder:
        timings = (in_service if options.service else in_process)(site.url(), folder, times)
    print(f"Input to picture, {times} of each, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name, each in timings.items():
        print(f"{name:>6}: median {median(each):.0f} ms, 90th percentile {quantiles(each, n=10)[-1]:.0f} ms")


if __name__ == "__main__":
    main()
