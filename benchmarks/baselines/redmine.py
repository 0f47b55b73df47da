"""Redmine: plain Playwright baseline."""

import re

from playwright.sync_api import Page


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


def read_priority(page: Page, number: int) -> str | None:
    if not open_issue(page, number):
        return None
    return page.locator(".issue .attribute").filter(has_text="Priority:").locator(".value").inner_text()
