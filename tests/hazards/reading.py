"""A small member lookup that can be drawn in many ways, and the steps that teach it."""

import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from tests.teaching import Teacher

SEARCH = '<form action="/find">Member <input name="q"> <input type="submit" value="Search"></form>'
NOTHING = "<p>No members found.</p>"


@dataclass
class Member:
    key: str
    name: str
    city: str
    balance: str
    accounts: dict[str, str] = field(default_factory=dict)
    row_id: int = 0  # the app's own number for it, which no caller knows

    @property
    def link(self):
        return f"/member?id={quote(self.key)}"

    @property
    def private_link(self):
        return f"/member?rec={self.row_id}"


def members(*keys):
    """The first is the one that is taught."""
    facts = [
        ("Odile Marchetti", "Tarragona", "4,310.25"),
        ("Bram Okonkwo", "Leeuwarden", "-45.10"),
        ("Sunniva Delacroix", "Winnipeg", "0.07"),
        ("Tycho Brandvold", "Fremantle", "918.00"),
    ]
    keys = keys or ("1002", "1001", "10011", "2003")
    return [Member(key, *facts[i], row_id=550 + i) for i, key in enumerate(keys)]


def page(body, title="Back office"):
    return f"<!doctype html><title>{title}</title><a href=/>Home</a> <a href=/help>Help</a>{body}"


def tr(*cells, tag="td", attrs=""):
    return f"<tr {attrs}>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def table(headings, rows):
    return f"<table>{tr(*headings, tag='th')}{''.join(tr(*row) for row in rows)}</table>"


def a(href, text):
    return f'<a href="{escape(href)}">{text}</a>'


def listed(found):
    return table(("No.", "Name", "City"), [(m.key, a(m.link, m.name), m.city) for m in found])


def labelled(m):
    return f"<table>{tr('Member:', m.key)}{tr('Name:', m.name)}{tr('Balance:', m.balance)}</table>"


def lookup(everyone, results=listed, record=labelled, finds=lambda q, m: q.lower() in m.key.lower()):
    """The pages of an app whose search also finds parts of keys."""

    def find(hit):
        found = [m for m in reversed(everyone) if finds(hit.query["q"], m)]
        return page(SEARCH + (results(found) if found else NOTHING))

    def show(hit):
        chosen = (
            m for m in everyone if m.key == hit.query.get("id") or str(m.row_id) == hit.query.get("rec")
        )
        return page(record(member) if (member := next(chosen, None)) else NOTHING)

    return {"/": page(SEARCH), "/find": find, "/member": show}


def start(workspace, site, key, engine="direct", path="/"):
    return Teacher(workspace.drive(site.url(path), {"key": key} if key else {}, engine=engine))


def searched(workspace, site, key, engine="direct"):
    teacher = start(workspace, site, key, engine)
    teacher.fill("Member", "{key}")
    teacher.click("Search")
    return teacher


def saved(workspace, teacher, own_text, engine="direct"):
    """Save the task, check that it holds none of the example's own text, and return it as a function.

    The function gives the one output, or else the code of the outcome or the error.
    """
    teacher.drive.save("task")
    workspace.approve("task")
    if isinstance(own_text, Member):
        own_text = (own_text.key, *own_text.name.split(), own_text.city, own_text.balance, own_text.row_id)
    stored = (workspace.root / "capabilities/task/v1.yaml").read_text().partition("\nprovenance:")[0]
    stored = re.sub(r"(?m)^(app|format|version|#.*|\s*(- )?after): .*", "", stored)
    for text in filter(None, map(str, own_text)):
        assert not re.search(rf"(?i)(?<![^\W_]){re.escape(text)}(?![^\W_])", stored), f"{text} in:\n{stored}"

    def run(key=None):
        result = workspace.replay("task", {"key": key} if key else {}, engine=engine)
        if ending := result.outcome or result.error:
            print(ending.message, stored, sep="\n")
            return ending.code
        [output] = result.outputs.values()
        return output

    return run


def balance_task(workspace, site, member, engine="direct"):
    teacher = searched(workspace, site, member.key, engine)
    teacher.click(member.name)
    teacher.read("balance", member.balance, "money")
    return saved(workspace, teacher, member, engine)
