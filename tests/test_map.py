"""`byrote map` draws an app without changing it."""

import json
import re

import pytest

from byrote.errors import UsageError
from byrote.practice import PASSWORD, USER
from byrote.workspace.teaching import require_leave_to_explore
from tests.command import Command
from tests.site import Site

ODD = '"]; click s1 "x" <img src=x> ``` [a](b) %%{init}%%'


def test_the_practice_app_is_charted_and_left_as_it_was(workspace, app):
    how = {"secrets": ["password"], "consts": {"user": USER}, "engine": "direct"}
    chart = workspace.map(app.url(), {"member_id": "1002"}, **how)
    fields = {name for screen in chart.screens for form in screen.forms for name in form.fields}
    assert {"Password", "Member No. or Name"} <= fields
    assert {"Rates", "Transaction History"} <= {link.label for link in chart.links}
    assert "Freeze Account" in [name for screen in chart.screens for name in screen.left_alone]
    assert app.bank().freezes == app.bank().transfers == [] and chart.untried == 0
    assert PASSWORD not in chart.as_markdown()


@pytest.fixture
def site():
    items = "".join(f"<li><a href=/item?id={n}>Item {n}</a>" for n in range(11, 20))
    escaped = ODD.replace("<", "&lt;")
    pages = {
        "/": f"<title>Home</title><ul>{items}</ul><a href=/odd>{escaped}</a> <a href=/drop>Delete all</a>",
        "/item": "<h1>Item</h1><form method=post action=/save><label>Price <input name=p></label>"
        "<button>Save</button></form>",
        "/odd": f"<title>{escaped}</title><p>Odd",
    }
    with Site(pages) as running:
        yield running


def test_one_link_of_each_shape_is_followed_and_page_text_stays_text(workspace, site):
    chart = workspace.map(site.url(), engine="direct")
    assert [screen.title for screen in chart.screens] == ["Home", "Item", ODD]
    assert len(site.to("/item")) == 1 and not site.to("/drop") and not site.to("/save")
    _, graph, rest = chart.as_markdown().split("```")
    for line in graph.splitlines()[2:]:
        bare = re.sub(r'"([\w ,…]|#\d+;)+"', "T", line).strip()
        assert re.fullmatch(r"s\d\[T\]|s\d -\.- s\df\d\(\[T\]\)|s\d -->\|T\| s\d", bare), line
    assert not re.search(r"(?<!\\)[<\[`]", rest)


def test_a_budget_ends_the_crawl_with_what_it_has(workspace, site):
    chart = workspace.map(site.url(), engine="direct", budget={"steps": "1"})
    assert len(chart.screens) == 2 and chart.untried == 1 and "--budget" in chart.summary


def test_another_machine_needs_a_yes(workspace, site, monkeypatch):
    def as_if_elsewhere(_, yes):
        require_leave_to_explore("http://office.invalid/", yes)  # only judged, never opened

    monkeypatch.setattr("byrote.workspace.mapping.require_leave_to_explore", as_if_elsewhere)
    with pytest.raises(UsageError, match="--yes"):
        workspace.map(site.url(), engine="direct")
    assert not site.hits


def test_the_command_writes_markdown_or_json(tmp_path, site):
    byrote = Command(tmp_path)
    printed = byrote("map", site.url(), "--engine", "direct", "--out", tmp_path / "map.json")
    assert json.loads((tmp_path / "map.json").read_text())["links"] == printed["links"] != []
    assert byrote.run("map", site.url(), "--engine", "direct").stdout.startswith("# Map")
