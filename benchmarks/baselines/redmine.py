"""Redmine: plain Playwright baseline.

Usage: python redmine.py PORT STATE_DIR [--no-js] [--shot FILE.png]
Runs the read, not-found and write tasks and checks each against the app's own storage.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright


def login(page: Page) -> None:
    page.goto("/login")
    page.get_by_label("Login").fill("clerk")
    page.get_by_label("Password").fill("redmine-pass")
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Sign out").wait_for()


def open_issue(page: Page, number: int) -> bool:
    page.locator("#q").fill(str(number))
    page.locator("#q").press("Enter")
    page.wait_for_url(re.compile(rf"/issues/{number}$|[?&]q={number}\b"))
    return not page.get_by_role("heading", name="Results (0)").is_visible()


def read_issue(page: Page, number: int) -> tuple[str, str] | None:
    if not open_issue(page, number):
        return None
    fields = page.locator(".issue .attribute")
    return tuple(
        fields.filter(has_text=label).locator(".value").inner_text() for label in ("Status:", "Account:")
    )


def resolve_issue(page: Page, number: int, note: str) -> None:
    assert open_issue(page, number)
    page.get_by_role("link", name="Edit").first.click()
    status = page.locator("#issue_status_id")
    old_form = status.element_handle()
    status.select_option(label="Resolved")
    if page.locator("#issue-form .jstElements").count():  # scripts are on: the form is fetched again
        old_form.wait_for_element_state("hidden")
    page.locator("#issue_notes").fill(note)
    page.locator("#issue-form").get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Successful update.")).to_be_visible(timeout=15_000)


def truth(state: Path, number: int) -> tuple[str, ...]:
    query = f"""select s.name, (select value from custom_values where customized_id=i.id),
        (select group_concat(notes) from journals where journalized_id=i.id)
        from issues i join issue_statuses s on s.id=status_id where i.id={number}"""
    return tuple(
        subprocess.check_output(["sqlite3", state / "redmine.db", query], text=True).strip().split("|")
    )


def check(page: Page, state: Path) -> None:
    login(page)
    assert read_issue(page, 7) == truth(state, 7)[:2] == ("New", "A1007")
    assert read_issue(page, 9999) is None
    resolve_issue(page, 7, "Refund sent.")
    assert truth(state, 7) == ("Resolved", "A1007", "Refund sent.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("port", type=int)
    parser.add_argument("state", type=Path)
    parser.add_argument("--no-js", action="store_true")
    parser.add_argument("--shot")
    args = parser.parse_args()
    with sync_playwright() as p:
        browser = p.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or "/usr/bin/chromium",
            args=["--disable-background-networking", "--disable-component-update", "--disable-sync"],
        )
        base_url = f"http://127.0.0.1:{args.port}"
        page = browser.new_page(base_url=base_url, java_script_enabled=not args.no_js)
        page.set_default_timeout(15_000)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        try:
            check(page, args.state)
        finally:
            if args.shot:
                page.screenshot(path=args.shot)
            browser.close()
    foreign = [url for url in requested if not url.startswith(base_url + "/")]
    assert not foreign, foreign
    print("ok")


if __name__ == "__main__":
    main()
