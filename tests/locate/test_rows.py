"""A row is found by its key and a cell by its heading, wherever they stand."""

from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.locate.find import find
from byrote.locate.target import Target
from byrote.locate.template import Binding, Context
from byrote.screen.raw import Snapshot
from byrote.screen.tree import Screen
from tests.screen.test_build import element, page_of

KEYS = st.text("01a", min_size=1, max_size=3)
BALANCE = Target(role="cell", row={"Member": "{key}"}, column="Balance")


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.tuples(KEYS, KEYS), max_size=6),
    st.permutations(["Member", "Referring member", "Balance", "Available balance"]),
    KEYS,
)
def test_only_the_row_with_exactly_the_key_is_found(members, headings, key):
    records = [
        {"Member": own, "Referring member": other, "Balance": f"{n}.00", "Available balance": f"{n}.50"}
        for n, (own, other) in enumerate(members)
    ]
    head = element("tr", *(element("th", heading) for heading in headings))
    rows = [element("tr", *(element("td", record[heading]) for heading in headings)) for record in records]
    screen = Screen(Snapshot((page_of(element("table", head, *rows)).document,)))
    found = find(BALANCE, screen, Context({"key": Binding.of(key)}))
    balances = [record["Balance"] for record in records if record["Member"] == key]
    if len(balances) == 1:
        assert found.node.text == balances[0]
    else:
        assert found.reason == ("ambiguous" if balances else "no_such_key")
