"""Whatever a page's markup, its nodes keep its text and its tables keep their shape."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.screen.build import build_page
from byrote.screen.listing import as_text
from byrote.screen.raw import Document

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
handles = count()


def element(tag, *children, **attrs):
    return tag, attrs, next(handles), list(children)


def page_of(*children):
    return build_page(Document(1, "", "http://app/", "http://app/", "", 200, element("html", *children)))


TAGS = st.sampled_from("div p span b a table thead tfoot tr tr td td th dl dt dd h2 form label li".split())
ATTRS = st.fixed_dictionaries(
    {},
    optional={
        "class": st.sampled_from(["k", "head"]),
        "colspan": st.sampled_from(["0", "2", "x"]),
        "rowspan": st.sampled_from(["2", "-1"]),
        "aria-colindex": st.sampled_from(["0", "3"]),
        "role": st.sampled_from(["row", "grid", "gridcell", "columnheader", "button"]),
        "@click": st.just(""),
    },
)
TREES = st.recursive(
    st.sampled_from([" ", "Alpha:", "Beta", "-45.10", ":"]),
    lambda inner: st.builds(
        lambda tag, attrs, kids: element(tag, *kids, **attrs), TAGS, ATTRS, st.lists(inner, max_size=4)
    ),
    max_leaves=25,
)


def texts_in(tree):
    return (
        [tree.strip()] if isinstance(tree, str) else [text for child in tree[3] for text in texts_in(child)]
    )


@seeded
@given(st.lists(TREES, max_size=3))
def test_no_markup_loses_text_or_misplaces_a_node(trees):
    page = page_of(*trees)
    shown = "\n".join(node.name for node in page.nodes)
    assert all(text in shown for tree in trees for text in texts_in(tree))
    assert [node.index for node in page.nodes] == list(range(len(page.nodes)))
    assert all(node.group is None or node.group.holds(node) for node in page.nodes)
    assert all(table.corner.page is page for table in page.tables)
    assert isinstance(as_text(page.nodes, lambda node: "e1", str), str)


WRAPPERS = st.sampled_from(
    [
        lambda text: text,
        lambda text: element("b", text),
        lambda text: element("a", text, href="/x"),
        lambda text: element("div", element("span", text, **{"class": "v"})),
        lambda text: element("table", element("tr", element("td", text))),
    ]
)


@seeded
@given(st.integers(2, 5), st.data())
def test_each_cell_is_under_its_heading(width, data):
    headings = ["Part", "Name", "Price", "Depot", "Shelf"][:width]
    texts = st.lists(st.sampled_from(["", "7", "a b", "Total:"]), min_size=width, max_size=width)
    rows = data.draw(st.lists(texts, max_size=4))
    body = [element("tr", *(element("td", data.draw(WRAPPERS)(text)) for text in row)) for row in rows]
    head = element("tr", *(element("th", heading) for heading in headings))
    [table] = page_of(element("table", head, *body)).tables
    assert table.headings == headings
    assert [[row.text_at(column) for column in range(width)] for row in table.rows] == rows
