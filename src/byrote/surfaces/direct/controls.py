"""What a click or the Enter key does to a page when no script runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from selectolax.lexbor import LexborNode

from byrote.errors import Stop
from byrote.screen.request import Request
from byrote.surfaces.direct.fields import BUTTONS, TOGGLES, TYPED, Field, attributes_of, lineage
from byrote.surfaces.direct.forms import lacks_required, settings, submission
from byrote.surfaces.direct.page import Page
from byrote.surfaces.direct.scripts import needs_browser, questions


@dataclass(slots=True)
class Effect:
    """Worked out in full before any of it happens, so that a refusal leaves the page untouched."""

    questions: list[str] = field(default_factory=list)  # each must be confirmed first
    change: Callable[[], None] | None = None
    request: Request | None = None
    target: str = ""
    download: str | None = None  # save the answer; under this name, if it is not empty


def require_enabled(control: Field) -> None:
    if control.disabled:
        raise Stop("DISABLED", "The control is disabled. Check what the page needs before it can be used.")


def click(page: Page, clicked: LexborNode) -> Effect:
    for node in lineage(clicked):
        written = attributes_of(node)
        if node.mem_id in page.fields:
            return _click_field(page, page.fields[node.mem_id])
        if node.tag in ("a", "area") and "href" in written:
            return _follow(page, written)
        if node.tag == "label" and (control := _labelled(page, node)):
            return _click_field(page, control)
        if node.tag == "summary" and node.parent is not None and node.parent.tag == "details":
            return Effect(change=partial(page.toggle, node.parent))
        if "onclick" in written:
            break
    raise needs_browser(f"Only a script could answer a click on this <{clicked.tag}>")


def enter(page: Page, node: LexborNode) -> Effect:
    control = page.fields.get(node.mem_id)
    if control is None or control.kind in BUTTONS:
        return click(page, node)
    require_enabled(control)
    if control.form is None or any(
        key in control.attributes for key in ("onkeydown", "onkeypress", "onkeyup")
    ):
        raise needs_browser("Only a script could answer Enter in this field")
    fields = page.fields_of(control.form)
    default = next((each for each in fields if each.kind in ("submit", "image")), None)
    if default:
        return Effect() if default.disabled else _click_field(page, default)
    if sum(each.kind in TYPED and each.kind != "textarea" for each in fields) > 1:
        return Effect()
    return submit(page, control.form, None, [])


def _labelled(page: Page, label: LexborNode) -> Field | None:
    written = attributes_of(label)
    if "for" in written:
        return next((each for each in page.fields.values() if each.node.id == written["for"]), None)
    inside = (page.fields.get(node.mem_id) for node in label.traverse())
    return next((each for each in inside if each and each.kind != "hidden"), None)


def _follow(page: Page, link: dict[str, str]) -> Effect:
    url = page.address(link["href"])
    stub = link["href"].strip() == "#" or ("onclick" in link and link["href"].strip()[:1] in ("", "#"))
    if stub or url.lower().startswith("javascript:") or link.get("data-method", "get").lower() != "get":
        raise needs_browser("This link works through a script")
    return Effect(
        questions(link, "onclick"),
        request=Request("GET", url, charset=page.charset),
        target=link.get("target", page.target),
        download=link.get("download"),
    )


def _click_field(page: Page, control: Field) -> Effect:
    require_enabled(control)
    if control.kind not in BUTTONS | TOGGLES:
        return Effect()
    asked = questions(control.attributes, "onclick")
    if control.kind in TOGGLES:
        questions(control.attributes, "onchange")
        return Effect(asked, partial(page.check, control))
    if control.kind == "button" or control.form is None:
        raise needs_browser("This button works through a script")
    if control.kind == "reset":
        return Effect(asked, partial(page.reset, control.form))
    return submit(page, control.form, control, asked)


def submit(page: Page, node: LexborNode, submitter: Field | None, asked: list[str]) -> Effect:
    form, fields = settings(node, submitter), page.fields_of(node)
    if "novalidate" not in form and lacks_required(fields):
        return Effect(asked)
    request = submission(page, form, fields, submitter)
    if request.url.lower().startswith("javascript:") or form.get("method", "").lower() == "dialog":
        raise needs_browser("This form works through a script")
    return Effect(
        asked + questions(form, "onsubmit"), request=request, target=form.get("target", page.target)
    )
