"""Adminer: plain Playwright baseline.

Usage: python adminer.py PORT STATE_DIR [--no-js] [--shot FILE.png]
Runs the read, not-found and write tasks and checks each against the app's own storage.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright


def login(page: Page) -> None:
    page.goto("/")
    page.locator("[name='auth[driver]']").select_option(label="SQLite 3")
    page.locator("[name='auth[username]']").fill("clerk")
    page.locator("[name='auth[password]']").fill("adminer-pass")
    page.locator("[name='auth[db]']").fill("office.db")
    page.get_by_role("button", name="Login").click()


def search(page: Page, number: str):
    page.locator("#tables li", has_text="members").get_by_role("link", name="select").click()
    page.wait_for_url(re.compile("select=members$"))
    column = page.locator("[name='where[0][col]']")
    if not column.is_visible():
        page.get_by_role("link", name="Search", exact=True).click()
    column.select_option("member_no")
    page.locator("[name='where[0][val]']").fill(number)
    page.get_by_role("button", name="Select", exact=True).click()
    page.wait_for_url(re.compile(number))
    return page.locator("#table tbody tr")


def read_balance(page: Page, number: str) -> str | None:
    rows = search(page, number)
    if page.get_by_text("No rows.").is_visible():
        return None
    return rows.locator("td[id$='[balance]']").inner_text()


def set_status(page: Page, number: str, status: str) -> None:
    search(page, number).get_by_role("link", name="edit").click()
    page.locator("[name='fields[status]']").fill(status)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Item has been updated.")).to_be_visible()


def truth(state: Path, column: str, number: str) -> str:
    query = f"select {column} from members where member_no='{number}'"
    return subprocess.check_output(["sqlite3", state / "data/office.db", query], text=True).strip()


def check(page: Page, state: Path) -> None:
    login(page)
    assert read_balance(page, "M1007") == truth(state, "balance", "M1007") == "360.33"
    assert read_balance(page, "M9999") is None
    set_status(page, "M1007", "frozen")
    assert truth(state, "status", "M1007") == "frozen"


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
