"""Compare the text that a model gets with Playwright's AI snapshot of the same page, frames included.

    python benchmarks/observation.py [sql-ledger|adminer|redmine[=URL]]...

An app with no URL is started afresh. Both tools take the same steps, which change no record. byrote's text is
measured whole, as if it had no limit on its length or on a table's rows.
"""

import os
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))

from playwright.sync_api import sync_playwright

import byrote
from byrote.screen import listing
from byrote.surfaces.browser import find_browser
from tests import real
from tests.apps.tasks import PASSWORDS

FIELDS = "input:not([type=hidden],[type=submit],[type=button],[type=reset],[type=image]), select, textarea"
# For each page, the steps that lead to it: the action, byrote's name, a CSS selector, and the value.
TOURS = {
    "sql-ledger": {
        "sign-in": [],
        "home": [
            ("fill", "Name", "[name=login]", "admin"),
            ("fill", "Password", "[name=password]", "{password}"),
            ("click", "Login", "[type=submit]", None),
        ],
        "search form": [
            ("click", "Customers", "div:text-is('Customers')", None),
            ("click", "Reports", "div:text-is('Reports')", None),
            ("click", "Search", "a[href*='Customers--Reports--Search']", None),
        ],
        "result": [
            ("fill", "Customer Number", "[name=customernumber]", "C100"),
            ("click", "Continue", "[value=Continue]", None),
        ],
        "edit": [("click", "Glimmerby Bakery", "a:text-is('Glimmerby Bakery')", None)],
    },
    "adminer": {
        "sign-in": [],
        "home": [
            ("select", "System", "[name='auth[driver]']", "SQLite 3"),
            ("fill", "Username", "[name='auth[username]']", "clerk"),
            ("fill", "Password", "[name='auth[password]']", "{password}"),
            ("fill", "Database", "[name='auth[db]']", "office.db"),
            ("click", "Login", "[value=Login]", None),
        ],
        "search form": [
            ("click", "members", "#tables a:text-is('members')", None),
            ("click", "Select data", "a:text-is('Select data')", None),
            ("click", "Search", "legend a:text-is('Search')", None),
        ],
        "result": [
            ("select", "where[0][col]", "[name='where[0][col]']", "member_no"),
            ("fill", "where[0][val]", "[name='where[0][val]']", "M1007"),
            ("click", "Select", "[value=Select]", None),
        ],
        "edit": [("click", "edit", "a:text-is('edit')", None)],
    },
    "redmine": {
        "sign-in": [],
        "home": [
            ("fill", "Login", "#username", "clerk"),
            ("fill", "Password", "#password", "{password}"),
            ("press", "Password", "#password", "Enter"),
        ],
        "search form": [("click", "Search", "#quick-search label a", None)],
        "result": [
            ("fill", "Search", "#q", "A1007"),
            ("press", "Search", "#q", "Enter"),
        ],
        "edit": [
            ("fill", "Search", "#q", "7"),
            ("press", "Search", "#q", "Enter"),
            ("click", "Edit", "a.icon-edit", None),
        ],
    },
}
ROLES = {"fill": ("textbox",), "press": ("textbox",), "select": ("combobox",), "click": ("button", "link")}


@dataclass
class Measured:
    page: str
    ours: int  # characters
    theirs: int
    fields: int  # that Playwright finds visible
    unnamed: list[str]  # the form names of those that the text lacks, or lists with no name


def _ours(name, url, workspace):
    """For each page, the uncut text, and the form names of the fields that it names."""
    with workspace.drive(url, secrets=["password"]) as drive:
        for steps in TOURS[name].values():
            for verb, label, _, value in steps:
                nodes = [node for node in drive.observe(label).nodes if node["name"] == label]
                drive.act(verb, next(n["ref"] for r in ROLES[verb] for n in nodes if n["role"] == r), value)
            drive.observe()
            screen = drive._inner.screen
            ref = partial(drive._inner.refs.of, screen=screen)
            with patch.object(listing, "_ROWS_SHOWN", sys.maxsize):
                text = listing.as_text(screen.nodes, ref, str, sys.maxsize)
            fields = (node for node in screen.nodes if node.tag in ("input", "select", "textarea"))
            yield text, [n.attrs.get("name", "") for n in fields if n.name and f"[{ref(n)} " in text]


def _theirs(name, url):
    """For each page, the snapshot, and the form names of its visible fields."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser()).new_page()
        page.goto(url)
        for steps in TOURS[name].values():
            for verb, _, selector, value in steps:
                _their_step(page, verb, selector, value and value.format(password=PASSWORDS[name]))
            text = page.aria_snapshot(mode="ai")  # this goes into frames
            yield text, [field.get_attribute("name") or "" for field in _visible(page, FIELDS)]


def _visible(page, selector):
    found = (frame.locator(selector).filter(visible=True) for frame in page.frames)
    return [element for each in found for element in each.all()]


def _their_step(page, verb, selector, value):
    act = getattr(_visible(page, selector)[0], "select_option" if verb == "select" else verb)
    act() if value is None else act(value)
    if verb in ("click", "press"):
        page.wait_for_timeout(1000)  # it does not wait for a frame's navigation to start
        for frame in page.frames:
            frame.wait_for_load_state("networkidle")


def tour(name, url, workspace):
    """One `Measured` for each of the five pages. The tools take turns, as an app may allow one session."""
    with patch.dict(os.environ, BYROTE_SECRET_PASSWORD=PASSWORDS[name]):
        ours = list(_ours(name, url, workspace))
    results = []
    for label, (text, named), (theirs, fields) in zip(TOURS[name], ours, _theirs(name, url), strict=True):
        unnamed = list((Counter(fields) - Counter(named)).elements())
        results.append(Measured(label, len(text), len(theirs), len(fields), unnamed))
    return results


def share(pages):
    return sum(page.ours for page in pages) / sum(page.theirs for page in pages)


def main():
    print("| App | Page | byrote | Playwright | Share | Fields named |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, byrote.Workspace(folder) as workspace:
        for argument in sys.argv[1:] or TOURS:
            name, _, url = argument.partition("=")
            with nullcontext() if url else real.running(name) as app:
                pages = tour(name, url or app.url, workspace)
            for each in pages:
                named = f"{each.fields - len(each.unnamed)} of {each.fields} {' '.join(each.unnamed)}".strip()
                print(
                    f"| {name} | {each.page} | {each.ours} | {each.theirs} | {share([each]):.0%} | {named} |"
                )
            print(f"| {name} | all five | | | {share(pages):.0%} | |", flush=True)


if __name__ == "__main__":
    main()
