"""SQL-Ledger: plain Playwright baseline."""

from playwright.sync_api import Page, expect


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
