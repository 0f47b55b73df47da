"""What the text for a model leaves out, and what it adds."""

import pytest

from byrote.teach.changes import Changes
from byrote.teach.view import View
from tests.site import Site


@pytest.fixture
def listed(workspace):
    def text_of(page):
        with Site({"/": page}) as site, workspace.drive(site.url(), engine="direct") as drive:
            return drive.observe().text

    return text_of


def test_separators_get_no_refs_but_a_dash_is_a_value(listed):
    links = "<a href=/a>View</a> | <a href=/b>Print</a>"
    table = f"<table><tr><th>Fee<th>Do<tr><td>-<td>{links}<tr><td>/<td>{links}</table>"
    text = listed(f"<p>{links} :: <a href=/c>Help</a></p>{table}")
    assert "] |" not in text.splitlines()[0] and "::" not in text
    assert text.count("View") == 3 and "] - |" in text and "] / |" in text


def test_fields_of_one_name_say_which_group_they_are_in(listed):
    city = "<label>City <input></label>"
    by_legend = listed(
        "".join(f"<fieldset><legend>{to}</legend>{city}</fieldset>" for to in ("Bill", "Ship"))
    )
    assert '"City" in "Bill"]' in by_legend and '"City" in "Ship"]' in by_legend
    cells = "".join(f"<td>City <input name={name}>" for name in ("city", "shiptocity"))
    assert '"City" in "shiptocity"]' in listed(f"<table><tr>{cells}</table>")
    assert " in " not in listed(city)


def test_submenus_are_indented(listed):
    inner = "<ul><li><a href=/a>Add</a><li><a href=/s>Search</a></ul>"
    lines = listed(f"<ul><li><a href=/c>Customers</a>{inner}<li><a href=/v>Vendors</a></ul>").splitlines()
    depths = {name: line.index("[") for line in lines for name in line.split('"')[1::2]}
    assert depths == {"Customers": 0, "Add": 2, "Search": 2, "Vendors": 0}


def test_unchanged_frames_are_not_mentioned_one_by_one():
    def view(main):
        frames = "--- frame top ---\n[e1] Bank\n--- frame menu ---\n[e2] Home\n--- frame main ---\n"
        return View("/", "Bank", [], frames + main)

    changes = Changes()
    changes.whole(view("[e3] A\n[e4] B\n[e5] C"))
    assert changes.since_last(view("[e6] D")).splitlines()[1:] == [
        "--- frame main ---",
        "[e6] D",
        "(gone: e3-e5; the rest is as before)",
    ]
    assert changes.since_last(view("[e6] D")).splitlines()[1:] == ["(the screen is as before)"]
