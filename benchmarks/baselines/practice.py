"""The practice app: plain Playwright baseline.

Usage: python practice.py BROWSER URL MEMBER
"""

import os
import sys

from playwright.sync_api import sync_playwright


def sign_in(page, url):
    page.goto(url)
    page.locator("input[type=text]").fill("teller")
    page.locator("input[type=password]").fill(os.environ["BYROTE_SECRET_PASSWORD"])
    page.get_by_role("button", name="Sign In").click()


def savings_balance(page, member):
    main = page.frame_locator("[name=main]")
    page.frame_locator("[name=menu]").get_by_role("link", name="Member Search").click()
    main.locator("input[type=text]").fill(member)
    main.get_by_role("button", name="Search").click()
    main.locator(f"a[href$='no={member}']").click()
    text = main.locator("xpath=//tr[td[1][normalize-space()='Savings']]/td[3]").inner_text()
    return text.replace("(", "-").translate(str.maketrans("", "", "$,)")).strip()


if __name__ == "__main__":
    browser, url, member = sys.argv[1:]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        sign_in(page, url)
        print(savings_balance(page, member))
