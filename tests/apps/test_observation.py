"""The text for a model is at most half of Playwright's AI snapshot, and names every visible field."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.observation import share, tour


def check(app, workspace):
    with ThreadPoolExecutor(1) as thread:  # Playwright's blocking API wants a thread with no event loop
        pages = thread.submit(tour, app.name, app.url, workspace).result()
    assert len(pages) == 5 and share(pages) <= 0.5, pages
    assert sum(page.fields for page in pages) > 10
    assert [name for page in pages for name in page.unnamed] == []


def test_sql_ledger(sql_ledger, workspace):
    check(sql_ledger, workspace)


def test_adminer(adminer, workspace):
    check(adminer, workspace)


def test_redmine(redmine, workspace):
    check(redmine, workspace)
