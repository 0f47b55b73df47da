"""Small forms to teach on, and to change afterwards."""

import itertools

import byrote
from tests.site import Site
from tests.teaching import Teacher

NAMES = (f"task_{number}" for number in itertools.count())
BRIEFLY = {"step_seconds": "1"}


def shop():
    def stock(hit):
        return f"<h1>Stock</h1><dl><dt>Shelf</dt><dd>{hit.form['code']}-shelf</dd></dl>"

    return Site({"/stock": stock, "/pay": "<h1>Thanks</h1><p>Payment saved.</p>"})


def in_table(action, fields, buttons):
    rows = "".join(f"<tr><td>{label}:</td><td><input {attrs}></td></tr>" for label, attrs in fields)
    inputs = "".join(f'<input value="{text}" {attrs} type=submit>' for text, attrs in buttons)
    return f"<form method=post action={action}><table>{rows}<tr><td></td><td>{inputs}</table></form>"


def in_divs(action, fields, buttons):
    rows = "".join(f"<div><label>{label} <input {attrs}></label></div>" for label, attrs in fields)
    drawn = "".join(f"<button {attrs}>{text}</button>" for text, attrs in buttons)
    return f"<div><form method=post action={action}>{rows}<div>{drawn}</div></form></div>"


def teach(workspace, site, steps, params, **setting):
    name = next(NAMES)
    teacher = Teacher(workspace.drive(site.url(), params, **setting))
    steps(teacher)
    teacher.drive.save(name)
    workspace.approve(name)
    return name


def teach_payment(workspace, site, nth=0, **setting):
    def steps(teacher):
        teacher.fill("Amount", "{amount}", nth)
        teacher.click("Submit", nth=nth)

    return teach(workspace, site, steps, {"amount": "12"}, allow_writes=True, **setting)


def teach_lookup(workspace, site, nth=0, **setting):
    def steps(teacher):
        teacher.fill("Code", "{code}", nth)
        teacher.click("Search", nth=nth)
        teacher.read("shelf", "AB12-shelf")

    return teach(workspace, site, steps, {"code": "AB12"}, **setting)


def replay(workspace, site, name, inputs, engine="direct", stops=False):
    """From a fresh page, with only this run's requests on record."""
    site.hits.clear()
    with byrote.Workspace(workspace.root) as fresh:
        options = {"yes": True, "key": next(NAMES), "budget": BRIEFLY if stops else None}
        return fresh.replay(name, inputs, engine, **options)


def posts(site):
    return [(hit.path, hit.form) for hit in site.hits if hit.method == "POST"]


def drift(result):
    return [change for step in result.steps for change in step.drift]


AMOUNT, OTHER_AMOUNT = ("Amount", "name=amount"), ("Other amount", "name=other")
SUBMIT, SUBMIT_ALL, RESET = ("Submit", ""), ("Submit all", "name=all"), ("Reset", "type=reset")
CODE, SEARCH = ("Code", "name=code"), ("Search", "")
