"""Operators for tests: one who uses the HTTP interface, and one who uses the page in a real browser."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from byrote.console import Console
from byrote.surfaces.browser import find_browser

WAIT = 60


class Attended:
    """Runs a call on another thread, with a console whose links come here."""

    def __init__(self):
        self._links = Queue()
        self._threads = ThreadPoolExecutor()
        self.console = Console(lambda link, _: self._links.put(link))
        self.handoffs = 0

    def start(self, call, *arguments, **named):
        named["budget"] = {"handoff_seconds": str(WAIT), **named.get("budget", {})}
        self._running = self._threads.submit(call, *arguments, handoff=self.console, **named)
        self._running.add_done_callback(self._links.put)

    def link(self):
        link = self._links.get(timeout=WAIT)
        assert isinstance(link, str), f"nobody was asked: {link.result()}"
        return link

    def person(self, name="Ann"):
        person = Person(self.link())
        person.lease = person.do("take", value=name)["lease"]
        return person

    def result(self):
        ended = self._links.get(timeout=WAIT)
        assert not isinstance(ended, str), f"a person was asked again: {Person(ended).state()}"
        return ended.result()


class Person:
    def __init__(self, link):
        parts = urlsplit(link)
        query = parse_qs(parts.query)
        self.token, self.lease = query["token"][0], ""
        self.url = f"http://{parts.netloc}/api/handoffs/{query['handoff'][0]}"

    def fetch(self, data=None, path="", **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        body = data if isinstance(data, bytes | None) else json.dumps(data).encode()
        try:
            with build_opener(ProxyHandler({})).open(
                Request(self.url + path, body, headers), timeout=WAIT
            ) as reply:
                return reply.status, reply.read()
        except HTTPError as error:
            return error.code, error.read()

    def state(self):
        return json.loads(self.fetch()[1])

    def attempt(self, do, **command):
        return json.loads(self.fetch({"do": do, "lease": self.lease, **command})[1])

    def do(self, do, **command):
        answer = self.attempt(do, **command)
        assert "error" not in answer, answer
        return answer

    def refused(self, do, **command):
        return self.attempt(do, **command)["error"]["code"]

    def ref(self, name):
        nodes = [node for node in self.do("observe")["screen"]["nodes"] if node["name"] == name]
        controls = [node for node in nodes if node["role"] in ("button", "link", "textbox", "combobox")]
        assert nodes, f"no {name!r} in {self.do('observe')['screen']['text']}"
        return (controls or nodes)[0]["ref"]

    def click(self, name, **command):
        return self.do("click", ref=self.ref(name), **command)

    def enter(self, name, value, do="fill"):
        return self.do(do, ref=self.ref(name), value=value)


@contextmanager
def browser_page(**options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser())
        page = browser.new_page(viewport={"width": 1360, "height": 820}, **options)
        page.set_default_timeout(WAIT * 1000)
        yield page
        browser.close()


class Viewer:
    """Works the console's page with the mouse and keyboard. `locate` stands in for a person's eyes."""

    def __init__(self, page, link, locate):
        self.page, self._locate = page, locate
        page.goto(link)
        page.get_by_label("Your name").fill("Operator")
        self.press("Take over")
        page.get_by_text("You have control").wait_for()

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def click(self, name):
        self.point(name)
        self.page.mouse.down()
        self.page.mouse.up()

    def point(self, name):
        x, y = self._locate(name)
        box = self.page.locator("#keys").bounding_box()
        self.page.mouse.move(box["x"] + x * box["width"] / 1280, box["y"] + y * box["height"] / 900)

    def logged(self, text):
        self.page.locator("#audit li", has_text=text).first.wait_for()


def eyes(workspace, attended):
    """Where a named thing is in the picture, from the boxes that the session's own pages report."""
    import asyncio

    async def look(name):
        desk = list(attended.console._handoffs.values())[-1].desk
        window = desk.drive.session.surface._context.front
        for _ in range(WAIT * 10):
            async with desk._turn:
                screen = await desk.drive.session.observe()
                named = [node for node in screen.nodes if node.name == name]
                if node := next((n for n in named if n in n.page.controls), next(iter(named), None)):
                    seen = next(s for s in window.seen.values() if s.document.id == node.page.document.id)
                    point = await window.call(seen.realm, "aim", seen.token, node.handle, False)
                    return point["x"], point["y"]
            await asyncio.sleep(0.1)
        raise AssertionError(f"no {name!r} in {screen.texts}")

    return lambda name: workspace._wait(look(name))
