"""Names and tables from geometry alone."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.screen.build import build_page
from byrote.screen.elements import descendants
from byrote.screen.layout import Piece, lay_out
from byrote.screen.raw import Document


def drawn(text, bold=(), scale=1):
    """Underscores are a field. Two spaces part one piece from the next."""
    pieces = []
    for y, line in enumerate(text.strip("\n").split("\n")):
        for match in re.finditer(r"_+|[^\s_]+( [^\s_]+)*", line):
            handle = y * 200 + match.start() + 1
            content = ("input", {"@value": ""}, handle, []) if match[0][0] == "_" else match[0]
            box = (match.start() * scale, y * scale, len(match[0]) * scale, scale)
            pieces.append(Piece(*box, content, handle, y in bold))
    return build_page(Document(1, "", "", "", "", 0, ("body", {}, 0, list(lay_out(pieces)))))


def rows(table):
    return [[row.text_at(n) for n in range(len(table.headings))] for row in table.rows]


def test_fields_take_the_label_at_their_left_or_above_them():
    page = drawn(
        """
Member . . . . ____   Branch: ___  (1-99)
Option ===> __

Notes:
________

Amount    Memo        Ready
______    ________
""",
        scale=12,
    )
    assert [(n.name, n.attrs["name"]) for n in page.controls] == [
        ("Member", "member"),
        ("Branch", "branch"),
        ("Option", "option"),
        ("Notes", "notes"),
        ("Amount", "amount"),
        ("Memo", "memo"),
    ]
    assert not page.tables


def test_a_blank_value_never_takes_its_neighbour():
    page = drawn(
        """
Name:    Ann Lee     Phone:
Fax:                 City:   Bergen
"""
    )
    assert {n.label: n.name for n in page.nodes if n.label} == {
        "Name": "Ann Lee",
        "Phone": "",
        "Fax": "",
        "City": "Bergen",
    }


def test_cells_stay_under_their_headings_when_blank_full_or_right_aligned():
    page = drawn(
        """
Opt  Member  Name           Balance
---  ------  ----------  ----------
 _   1001    Ann  Lee          5.00
 _   1002                  -494.36
 _   1003    Bo van Dijk 1,000,000.00
     on hold
 _   1004    Cy                0.00

Total:   12.00
"""
    )
    (table,) = page.tables
    assert table.headings == ["Opt", "Member", "Name", "Balance"]
    assert [row[1:] for row in rows(table)] == [
        ["1001", "Ann Lee", "5.00"],
        ["1002", "", "-494.36"],
        ["1003", "Bo van Dijk", "1,000,000.00"],
        ["on hold", "", ""],
        ["1004", "Cy", "0.00"],
    ]
    assert {n.attrs["name"] for n in page.controls} == {"opt"}
    assert page.nodes[-1].label == "Total"


def test_no_odd_row_cuts_a_table_short():
    page = drawn("Subject     Count\nRe: rent    1\nSubtotal:   1\nA long...   2\nX17\nMore...", bold=[0])
    assert rows(page.tables[0]) == [["Re: rent", "1"], ["Subtotal:", "1"], ["A long...", "2"], ["X17", ""]]
    assert page.nodes[-1].name == "More..."


def test_bold_headings_make_a_table_even_with_no_rows_and_plain_pairs_do_not():
    assert drawn("Member   Name", bold=[0]).tables[0].headings == ["Member", "Name"]
    assert not drawn("Name    Ann Lee\nCity    Bergen\nZip     5003").tables


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("ab1:_-.  ", max_size=24), max_size=7), st.sets(st.integers(0, 6)))
def test_no_field_is_lost_and_no_handle_is_shared(lines, bold):
    text = "\n".join(lines)
    page = drawn(text, bold)
    assert len(page.controls) == len(re.findall("_+", text))
    handles = [element[2] for element in descendants(page.document.root) if element[0] == "input"]
    assert len(handles) == len(set(handles))
