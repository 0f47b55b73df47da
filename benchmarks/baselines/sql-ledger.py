"""SQL-Ledger: plain Playwright baseline.

Usage: python sql-ledger.py PORT STATE_DIR [--no-js] [--shot FILE.png]
Runs the read, not-found and write tasks and checks each against the app's own storage.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright


def login(page: Page) -> None:
    page.goto("/login.pl")
    page.locator("[name=login]").fill("admin")
    page.locator("[name=password]").fill("ledger-pass")
    page.get_by_role("button", name="Login").click()


def search(page: Page, number: str):
    menu = page.frame_locator("[name=acc_menu]")
    main = page.frame_locator("[name=main_window]")
    expect(menu.get_by_role("link", name="Logout")).to_be_visible(timeout=15_000)
    link = menu.locator("a[href*='level=Customers--Reports--Search']")
    if not link.count():  # with scripts off, the server draws another menu
        menu.locator("a[href*='level=Customers--Reports']").click()
    elif not link.is_visible():  # the menu entries toggle, and keep their state
        menu.get_by_text("Customers", exact=True).filter(visible=True).click()
        menu.get_by_text("Reports", exact=True).filter(visible=True).first.click()
    link.click()
    expect(main.get_by_role("button", name="Continue")).to_be_visible(timeout=15_000)
    main.locator("[name=customernumber]").fill(number)
    main.get_by_role("button", name="Continue").click()
    expect(main.get_by_text(f"Customer Number : {number}")).to_be_visible(timeout=15_000)
    main.get_by_role("button", name="Add Customer").wait_for()
    return main, main.locator("tr.listrow0, tr.listrow1")


def read_phone(page: Page, number: str) -> str | None:
    _, rows = search(page, number)
    return rows.locator("td").nth(3).inner_text().strip() if rows.count() else None


def set_credit_limit(page: Page, number: str, limit: str) -> None:
    main, rows = search(page, number)
    rows.get_by_role("link").first.click()
    main.locator("[name=creditlimit]").fill(limit)
    main.get_by_role("button", name="Save", exact=True).click()
    main.get_by_role("button", name="Add Customer").wait_for()  # back on the list; no message


def truth(state: Path, column: str, number: str) -> str:
    query = f"select {column} from customer where customernumber='{number}'"
    return subprocess.check_output([state / "sql", query], text=True).strip()


def check(page: Page, state: Path) -> None:
    login(page)
    assert read_phone(page, "C1007") == truth(state, "phone", "C1007") == "555-0107"
    assert read_phone(page, "C9999") is None
    set_credit_limit(page, "C1007", "8200")
    assert truth(state, "creditlimit, phone", "C1007") == "8200|555-0107"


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
