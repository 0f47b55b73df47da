"""Grids that say how much of themselves they show."""

from byrote.locate.lists import says_there_is_more
from byrote.screen.build import build_page
from byrote.screen.raw import Document


def row(handle, tag, *texts, **attrs):
    return "tr", attrs, handle, [(tag, {}, handle + n, [text]) for n, text in enumerate(texts, 1)]


def tables_of(*rows, after=(), count):
    attrs = {"role": "treegrid", "aria-rowcount": str(count)}
    grid = "table", attrs, 3, [row(10, "th", "Account", "Balance"), *rows]
    root = "body", {}, 1, [("h1", {}, 2, ["Accounts"]), grid, *after]
    return build_page(Document(1, "", "", "", "", 200, root)).tables


def test_an_empty_grid_does_not_take_the_next_table_for_its_rows():
    (table,) = tables_of(after=[("table", {}, 4, [row(20, "td", "Due", "Today")])], count=1)
    assert table.rows == []


def test_a_collapsed_group_may_hold_the_key():
    for state, more in (("false", "a group of its rows is collapsed"), ("true", None)):
        (table,) = tables_of(row(20, "td", "Savings", "12.00", **{"aria-expanded": state}), count=2)
        assert says_there_is_more([], table, 1) == more
