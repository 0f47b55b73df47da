"""Adminer: plain Playwright baseline."""

import re

from playwright.sync_api import Page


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
