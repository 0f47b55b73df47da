"""A teacher may name a node in place of its ref."""

import pytest

from byrote import UsageError
from tests.site import Site

HOME = """<h1>Find</h1><a href=/help>Account</a>
<form action=/record><label>Account <input name=no></label><button>Find</button></form>"""
RECORD = """<a href=/edit>Edit</a> <a href=/page>2</a> <a href=/a>More</a> <a href=/b>More</a>
<a href=# onclick="go(1)">Go</a> <a href=# onclick="go(2)">Go</a> <a href=/own>A100</a>
<table><tr><th>Phone:<td>555-0100<tr><th>Fax<td>555-0199</table><p><a href=/edit>Edit</a>"""


@pytest.fixture
def drive(workspace):
    pages = {"/": HOME, "/record": RECORD, "/edit": "Editing", "/page": "Second", "/own": "Its own"}
    with Site(pages) as site, workspace.drive(site.url("/"), {"account": "A100"}, engine="direct") as drive:
        drive.act("fill", "account", "{account}")  # not the link
        drive.act("click", "Find")  # not the heading
        yield drive


def test_a_value_is_read_by_its_label_or_its_text(drive):
    assert drive.read("phone", "Phone")[0] == "555-0100"
    assert drive.read("fax", "555-0199")[0] == "555-0199"


@pytest.mark.parametrize(("name", "page"), [("Edit", "Editing"), ("2", "Second"), ("{account}", "Its own")])
def test_a_repeated_link_a_number_and_an_input_are_names(drive, name, page):
    assert page in drive.act("click", name).text


@pytest.mark.parametrize("name", ["More", "Go"])
def test_namesakes_that_differ_are_refused_with_their_refs(drive, name):
    first, second = (node["ref"] for node in drive.observe(name).nodes)
    with pytest.raises(UsageError, match=rf"Give the ref: {first} \(link\), {second} \(link\)"):
        drive.act("click", name)


@pytest.mark.parametrize("name", ["Edi", "1"])
def test_part_of_a_name_is_not_enough(drive, name):
    with pytest.raises(UsageError, match="Nothing on the screen is named"):
        drive.act("click", name)
