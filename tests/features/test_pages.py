"""The console's pages, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.console.people import WAIT, browser_page
from tests.control.client import transfer
from tests.control.features import features_of
from tests.control.processes import until
from tests.features.automating import PAYMENT, automated
from tests.features.test_handoffs import DRAFTS, copy_of, stuck

feature = features_of("service/page/*", "service/api/pages.py", "console/page/*", "console/assets.py")
PAGE = "GET /console/{name:path}"
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=WAIT * 1000)


class Visitor:
    def __init__(self, page, service):
        self.page, self.service = page, service

    def sign_in(self, client, at=""):
        assert "script-src 'self'" in client.get("/console/").headers["content-security-policy"]
        self.page.goto(f"{self.service.url}/console/#/{at}")
        self.page.get_by_label("API key").fill(client.key)
        self.page.keyboard.press("Enter")
        self.page.get_by_label("API key").wait_for(state="detached")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def confirm(self, name, within=None):
        self.button(name, within).click()
        self.button(name, self.page.get_by_role("dialog")).click()

    def fill(self, inputs):
        for name, value in inputs.items():
            self.page.get_by_label(name).fill(value)

    def sees(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()


@pytest.fixture
def visitor(service):
    """No page may break, go against its policy, set a cookie, ask another site, or put a key in a URL."""
    with browser_page() as page:
        faults, urls = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: urls.append(request.url))
        yield Visitor(page, service)
        strays = [url for url in urls if "byr_" in url or not url.startswith((service.url, "data:", "blob:"))]
        assert (faults, strays, page.context.cookies()) == ([], [], [])


@feature("pages.call", PAGE, "GET /", "GET /console", on="sqlite")
def test_a_form_starts_one_run_however_it_is_sent(service, visitor):
    page, caller, stranger = visitor.page, service.caller("call"), service.client("wrong")
    for path in ("/", "/console"):
        assert stranger.get(path, follow_redirects=True).url.path == "/console/"
    assert stranger.refusal("GET", "/console/..%2Fkeys.py") == (404, "NOT_FOUND")
    page.goto(service.url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    visitor.sees("This key is not valid")
    visitor.sign_in(caller)
    expect(page.locator("#pages a")).to_have_text(["Capabilities", "Runs"])

    page.get_by_role("link", name="transfer", exact=True).click()
    visitor.fill(inputs := transfer())
    page.route("**/runs", lambda route: (route.fetch(), route.abort()), times=1)
    visitor.button("Run").click()
    visitor.sees("It may have started")
    page.reload()
    visitor.fill(inputs)
    visitor.button("Run").dblclick()
    expect(page.locator(".phases li").last).to_contain_text("success")
    (made,) = service.app.transfers(inputs["memo"])
    visitor.sees(made["reference"])
    assert len(caller.json("GET", "/v1/runs")["runs"]) == 1
    visitor.follow("Walkthrough")
    expect(page.frame_locator("iframe").locator(".verdict")).to_have_css("border-left-width", "4px")

    waiting = caller.run("transfer", transfer("500.00") | {"memo": MARKUP})
    page.goto(f"{service.url}/console/#/runs?limit=1")
    visitor.sees(MARKUP)
    visitor.follow("Older")
    visitor.sees(inputs["memo"])
    page.get_by_label("Status").select_option("waiting")
    page.get_by_role("row").filter(has_text=MARKUP).get_by_role("link").click()
    visitor.confirm("Cancel run")
    visitor.sees("CANCELLED")
    assert (caller.look(waiting)["status"], page.locator("main img").count()) == ("failure", 0)
    visitor.button("Sign out").click()
    visitor.sees("API key")
    assert caller.key not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


@feature("pages.inbox", PAGE, files=DRAFTS, on="sqlite")
def test_the_inbox_takes_each_kind_of_answer(service, visitor):
    page, asked, doubted = visitor.page, transfer("500.00"), transfer()
    runs = [service.api.run("transfer", asked)]
    service.app.fault("commit_then_error")
    runs.append(service.api.run("blind_transfer", doubted, engine="direct"))
    with copy_of(service, "savings_balance", "shown_balance", approved=False) as name:
        visitor.sign_in(service.caller("approve", "operate"), "inbox")
        for text, answer in ((asked["memo"], "Approve"), (doubted["memo"], "It was made"), (name, "Approve")):
            visitor.confirm(answer, item := page.get_by_role("article").filter(has_text=text))
            expect(item).to_have_count(0)
        assert service.api.run(name, {"member_id": "1003"})["status"] == "success"
    assert [service.api.ended(run)["status"] for run in runs] == ["success", "success"]
    page.goto(f"{service.url}/console/#/trends?capability={name}")
    expect(page.locator("tbody td")).to_have_text(
        [name, "default", "1", "100%", "0", "0", "0%", re.compile("s")]
    )


@feature("pages.automations", PAGE, on="sqlite")
def test_an_automation_is_fired_once_by_hand(service, visitor):
    with automated(service, **PAYMENT) as automation:
        visitor.sign_in(service.api, "automations")
        visitor.follow(automation.name)
        visitor.fill({"Event": "{"})
        visitor.button("Fire now").click()
        visitor.sees("The event is not JSON")
        visitor.fill({"Event": json.dumps(event := transfer())})
        visitor.button("Fire now").dblclick()
        expect(visitor.page.locator("tbody .status")).to_have_text(["success"])
        assert len(service.app.transfers(event["memo"])) == 1


@feature(
    "pages.handoff", PAGE, files=["service/callers/handoffs.py", "service/fleet/relay.py"], on="postgresql"
)
def test_a_session_on_another_worker_is_worked_by_mouse_and_keys(service, visitor):
    with copy_of(service, "savings_balance", "watched_balance") as name:
        page, run, key = visitor.page, stuck(service, name), service.caller("operate")
        visitor.sign_in(key, f"handoffs/{run['run_id']}")
        visitor.button("Take over").dblclick(position={"x": 280, "y": 15})  # where Abort then appears
        visitor.sees("You have control")
        page.reload()
        visitor.sees("You have control")
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 1280)
        box, searches = page.locator("#keys").bounding_box(), len(service.app.requests("q=1003"))
        page.mouse.click(box["x"] + box["width"] * 0.171, box["y"] + box["height"] * 0.179)
        expect(page.locator("#audit")).to_contain_text(f'{key.name} clicked "OK"')
        page.mouse.click(box["x"] + box["width"] * 0.33, box["y"] + box["height"] * 0.147)
        page.keyboard.type("1003\n")
        until(lambda: len(service.app.requests("q=1003")) > searches, "the operator's search")
        visitor.button("Resume").click()
        visitor.sees("The run succeeded.")
        visitor.follow(run["run_id"])
        visitor.sees(service.app.balance("1003"))
