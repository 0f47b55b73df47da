"""Lists that show only a part of themselves: a whole table as an output, and a row beyond the first part."""

import json

import pytest

from tests.hazards.reading import a, page, saved, start, table, tr
from tests.site import Reply, Site

HEADINGS = ("Part", "Name", "Price")
SIZE = 4
ICON = "<i class='fa fa-chevron-right'></i>"
CHOICE = "Page <select><option>1<option>2</select>"


def parts(count):
    return [(f"P-{100 + n}", "Washer" if n % 2 else "Bolt", f"{n + 1}.50") for n in range(count)]


def typed(rows):
    return [dict(zip(HEADINGS, row, strict=True)) for row in rows]


def next_link(number, last):
    back = a(f"/?p={number - 1}", "« Previous") if number > 1 else "« Previous"
    return f"<p>{back} | {a(f'/?p={number + 1}', 'Next »') if number < last else ''}</p>"


def numbers(current, between=" "):
    return lambda number, last: between.join(
        current(n) if n == number else a(f"/?p={n}", n) for n in range(1, last + 1)
    )


def windowed(number, last):
    first = number - (number - 1) % 2
    shown = [
        f"<span>{n}</span>" if n == number else a(f"/?p={n}", n) for n in (first, first + 1) if n <= last
    ]
    return f"<table>{tr(*shown, a(f'/?p={first + 2}', '...') if first + 2 <= last else '')}</table>"


PAGERS = {
    "next": next_link,
    "numbers": numbers("<b>{}</b>".format),
    "numbers with bars": numbers("[{}]".format, " | "),
    "numbers, all links": numbers(lambda n: a(f"/?p={n}", n)),
    "a window of numbers": windowed,
    "an icon": lambda number, last: (
        f"<li class=page-item>{a(f'/?p={number + 1}', ICON) if number < last else ''}</li>"
    ),
    "numbers and a jump to the end": lambda number, last: numbers(str)(number, last) + a(f"/?p={last}", "»"),
}


def paged(rows, pager, draw=lambda rows: table(HEADINGS, rows)):
    def show(hit):
        number = int(hit.query.get("p") or hit.form.get("p") or 1)
        last = -(-len(rows) // SIZE)
        return page(draw(rows[(number - 1) * SIZE : number * SIZE]) + f"<div>{pager(number, last)}</div>")

    return {"/": show}


def table_task(workspace, site, engine="direct"):
    teacher = start(workspace, site, None, engine)
    teacher.read("parts", "P-101", "table")
    return saved(workspace, teacher, ("P-101", "Washer", "2.50"), engine)


def price_task(workspace, site, engine="direct"):
    teacher = start(workspace, site, "P-101", engine)
    teacher.read_cell("price", "P-101", "Price", "money")
    return saved(workspace, teacher, ("P-101", "Washer", "2.50"), engine)


@pytest.mark.parametrize("pager", PAGERS)
def test_a_table_across_its_pages(workspace, pager):
    rows = parts(18)
    with Site(paged(rows, PAGERS[pager])) as site:
        run = table_task(workspace, site)
        assert run() == run() == typed(rows)


def test_columns_are_typed_and_equal_rows_are_all_kept(workspace):
    rows = [*parts(3), *[("P-7", "Nut", "(1,200.00)")] * 3, ("P-8", "Nut", "")]
    with Site(paged(rows, next_link)) as site:
        teacher = start(workspace, site, None)
        teacher.read("parts", "P-101", "table", columns={"price": "money"})
        prices = [row["Price"] for row in saved(workspace, teacher, ("P-101",))()]
        assert prices == ["1.50", "2.50", "3.50", "-1200.00", "-1200.00", "-1200.00", None]


@pytest.mark.parametrize("pager", ["next", "a window of numbers"])
def test_a_row_on_a_later_page(workspace, pager):
    with Site(paged(parts(18), PAGERS[pager])) as site:
        run = price_task(workspace, site)
        assert [run(key) for key in ("P-117", "P-100", "P-11", "P-109")] == [
            "18.50",
            "1.50",
            "NOT_FOUND",
            "10.50",
        ]


def cards(rows):
    return "".join(
        f"<div class=card><h3>{key}</h3>{a(f'/part?n={price}', 'View')}</div>" for key, _, price in rows
    )


def card_task(workspace, site):
    site.pages["/part"] = lambda hit: page(f"<dl><dt>Price<dd>{hit.query['n']}</dl>")
    teacher = start(workspace, site, "P-101")
    teacher.click("View", nth=1)
    teacher.read("price", "2.50", "money")
    return saved(workspace, teacher, ("P-101", "2.50"))


def test_a_named_entry_on_the_first_page(workspace):
    items = "".join(f"<li>{key} {a(f'/part?n={price}', name)}</li>" for key, name, price in parts(3))
    with Site(
        {"/": page(f"<ul>{items}</ul>"), "/part": lambda hit: page(f"<p>Price: <b>{hit.query['n']}")}
    ) as site:
        teacher = start(workspace, site, "P-101")
        teacher.click("Washer")
        teacher.read("price", "2.50", "money")
        run = saved(workspace, teacher, ("P-101", "Washer", "2.50"))
        assert (run("P-102"), run("P-10")) == ("3.50", "NOT_FOUND")


def test_a_card_on_a_later_page(workspace):
    with Site(paged(parts(10), next_link, cards)) as site:
        run = card_task(workspace, site)
        assert (run("P-109"), run("P-10")) == ("10.50", "NOT_FOUND")


@pytest.mark.parametrize("task", [price_task, card_task])
def test_a_list_that_is_cut_short_never_gives_not_found(workspace, task):
    def show(before="", after=""):
        site.pages["/"] = page(
            before + (cards(parts(4)) if task is card_task else table(HEADINGS, parts(4))) + after
        )

    with Site() as site:
        show()
        run = task(workspace, site)
        for note in (
            "Only the first 4 are shown.",
            "Showing 1-4 of 1,057",
            "Showing 4 of 57",
            "57 parts found",
            CHOICE,
            a("/?page=2", "Dalej"),
        ):
            for place in ("before", "after"):
                show(**{place: f"<p>{note}</p>"})
                assert (run("P-150"), run("P-103")) == ("INCOMPLETE_LIST", "4.50"), (note, place)
        for note in ("Showing 1-4 of 4", "4 parts found", "Page 1 of 1", "Results are limited to 100."):
            show(f"<p>{note}</p>")
            assert run("P-150") == "NOT_FOUND", note


def test_the_next_record_is_not_the_next_page(workspace):
    def show(hit):
        number = int(hit.query["id"])
        beside = a(f"/?id={number - 1}", "« Previous") + a(f"/?id={number + 1}", "Next »")
        return page(f"<h1>Order {number}</h1>{table(HEADINGS, parts(number - 500))}{beside}")

    with Site({"/": show}) as site:
        teacher = start(workspace, site, "503", path="/?id=503")
        teacher.read("parts", "P-101", "table")
        assert saved(workspace, teacher, ("503", "P-101"))("502") == typed(parts(2))


def test_an_empty_table(workspace):
    with Site(paged(parts(3), next_link)) as site:
        run = table_task(workspace, site)
        noted = f"<table>{tr(*HEADINGS, tag='th')}<tr><td colspan=3>Nothing to show</table>"
        for empty in (table(HEADINGS, []), noted, "<p>There are no parts.</p>"):
            site.pages["/"] = page(empty)
            assert run() == []
        site.pages["/"] = page("<p>No alerts.</p>")
        assert run() == "TARGET_NOT_FOUND"


def test_a_pager_that_posts_back(workspace):
    def pager(number, last):
        links = (
            f"<span>{n}</span>" if n == number else a(f"javascript:go({n})", n) for n in range(1, last + 1)
        )
        script = (
            "<script>function go(n) { document.forms[0].p.value = n; document.forms[0].submit() }</script>"
        )
        return f"<form method=post><input type=hidden name=p></form><table>{tr(*links)}</table>{script}"

    rows = parts(10)
    with Site(paged(rows, pager)) as site:
        run = table_task(workspace, site, "browser")
        assert run() == run() == typed(rows)


GROWS = """<style>td {{ height: 90px }}</style>
<div id=box style="{box}"><table id=list>{headings}</table></div><div id=end>{end}</div>{pages}<script>
let from = 0, busy = false;
async function more() {{
    if (busy || from < 0) return;
    busy = true;
    const rows = await (await fetch("/rows?from=" + from)).json();
    for (const row of rows) list.insertRow().innerHTML = row.map((text) => `<td>${{text}}`).join("");
    from = rows.length < 10 ? -1 : from + 10;
    if (from < 0) end.innerHTML = "";
    busy = false;
}}
{script}
more();</script>"""
GROWING = {
    "load more": ("", "<button onclick=more()>Load more</button>", ""),
    "a box that scrolls": (
        "height:400px;overflow:auto",
        "",
        "box.onscroll = () => box.scrollTop + 410 > box.scrollHeight && more()",
    ),
    "a window that scrolls": (
        "",
        "",
        "addEventListener('scroll', () => scrollY + innerHeight + 40 > end.offsetTop && more())",
    ),
}


@pytest.mark.parametrize("way", GROWING)
def test_a_table_that_grows(workspace, way):
    rows, (box, end, script) = parts(25), GROWING[way]
    pages = f"{a('/?p=last', 'Page')} 1 {a('/?p=2', 2)}" if end else ""
    body = GROWS.format(pages=pages, box=box, end=end, script=script, headings=tr(*HEADINGS, tag="th"))

    def some(hit):
        return json.dumps(rows[int(hit.query["from"]) :][:10])

    with Site({"/": page(body), "/rows": some}) as site:
        run = table_task(workspace, site, "browser")
        assert run() == typed(rows)
        site.pages["/rows"] = lambda hit: some(hit) if hit.query["from"] == "0" else Reply("", 500)
        assert run() == "INCOMPLETE_LIST"


VIRTUAL = """<div id=grid role=grid style="width:500px;height:200px;overflow:auto;position:relative"></div>
<script>
const [headings, ...rows] = DATA, numbered = NUMBERED;
function draw() {
    const top = Math.floor(grid.scrollTop / 20), left = Math.floor(grid.scrollLeft / 150);
    const line = (cells, role, index, y) =>
        `<div role=row ${numbered ? "aria-rowindex=" + index : ""}
            style="position:absolute;top:${y}px;height:20px">` +
        cells.map((text, x) => x < left || x > left + 4 ? "" : `<div role=${role}
            ${numbered ? "aria-colindex=" + (x + 1) : ""}
            style="position:absolute;left:${x * 150}px;width:150px">${text}</div>`).join("") + "</div>";
    grid.innerHTML = `<div style="height:${rows.length * 20 + 20}px;width:${headings.length * 150}px">` +
        line(headings, "columnheader", 1, grid.scrollTop) +
        rows.map((row, y) => y < top || y > top + 10 ? "" : line(row, "gridcell", y + 2, y * 20 + 20))
            .join("");
}
grid.onscroll = draw;
draw();</script>"""


def virtual(headings, rows, numbered):
    body = VIRTUAL.replace("DATA", json.dumps([headings, *rows])).replace("NUMBERED", json.dumps(numbered))
    return {"/": page(body)}


def wide(count):
    fillers = ("Maker", "Depot", "Shelf", "Colour", "Grade", "Finish")
    rows = [
        (key, name, *(f"{word[:2]}{n}" for word in fillers), price)
        for n, (key, name, price) in enumerate(parts(count))
    ]
    return ("Part", "Name", *fillers, "Price"), rows


@pytest.mark.parametrize("numbered", [True, False])
def test_a_grid_that_draws_only_the_rows_and_columns_in_view(workspace, numbered):
    headings, rows = wide(25)
    with Site(virtual(headings, rows, numbered)) as site:
        run = table_task(workspace, site, "browser")
        assert run() == run() == [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.mark.parametrize("taught_wide", [True, False])
def test_a_cell_that_is_out_of_view(workspace, taught_wide):
    with Site(virtual(*wide(25), True) if taught_wide else virtual(HEADINGS, parts(25), False)) as site:
        teacher = start(workspace, site, "P-101", "browser")
        while not teacher.drive.observe("Price").nodes:
            teacher.drive.act("scroll", teacher.drive.observe("Sh1").nodes[0]["ref"], "right")
        teacher.read("price", "2.50", "money")
        run = saved(workspace, teacher, ("P-101", "Washer", "2.50", "Sh1"), "browser")
        site.pages |= virtual(*wide(25), taught_wide)
        assert [run(key) for key in ("P-124", "P-100", "P-12", "P-113")] == [
            "25.50",
            "1.50",
            "NOT_FOUND",
            "14.50",
        ]


def test_five_thousand_rows(workspace):
    with Site(paged(parts(3), next_link)) as site:
        run = price_task(workspace, site)
        site.pages["/"] = page(table(("Price", "Name", "Part"), [row[::-1] for row in reversed(parts(5000))]))
        assert (run("P-5099"), run("P-100"), run("P-5100")) == ("5000.50", "1.50", "NOT_FOUND")
