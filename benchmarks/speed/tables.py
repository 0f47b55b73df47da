"""One row of a long table, which is loaded afresh on every run."""

from benchmarks.speed.timing import interleaved, replaying, script_page, summary
from tests.site import Site
from tests.teaching import Teacher


def _rows(count):
    return [
        (f"P{100_000 + n}", f"Part {n % 997}", f"{n * 37 % 9000 + 10}.{n % 90 + 10}") for n in range(count)
    ]


def _page(rows):
    body = "".join(f"<tr><td>{code}<td>{name}<td>{price}" for code, name, price in rows)
    return f"<!doctype html><title>Parts</title><table><tr><th>Code<th>Name<th>Price{body}</table>"


def long_table(workspace, runs):
    report = {}
    with Site({"/": _page(_rows(20))}) as site, script_page() as page:
        teacher = Teacher(workspace.drive(site.url(), {"code": "P100007"}))
        teacher.read_cell("price", "P100007", "Price", "money")
        teacher.drive.save("price")
        workspace.approve("price")

        def scripted(code):
            page.goto(site.url())
            return page.locator(f"xpath=//tr[td[1]='{code}']/td[3]").inner_text()

        for count, turns in ((5_000, runs), (50_000, max(2, runs // 20))):
            rows = _rows(count)
            site.pages["/"] = _page(rows)
            ways = {
                "script": scripted,
                **{e: replaying(workspace, "price", e) for e in ("browser", "direct")},
            }
            cases = [(code, price) for code, _, price in rows[::-49]]
            times = interleaved(ways, cases, turns, warm_up=1)
            report |= {f"{count:,} rows, {name}": row for name, row in summary(times).items()}
    return report
