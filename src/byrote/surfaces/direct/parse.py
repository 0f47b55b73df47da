"""Parse HTML, and work out which form owns each control."""

import re
from bisect import bisect

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from byrote.surfaces.direct.fields import CONTROLS, Field, lineage

_FORM_TAG = re.compile(r"<(/form|form|input|select|textarea|button)(?=[\s/>])", re.I)
_AT = "byrote-at"


def parse(source: str) -> LexborNode:
    # With its events on, the parser takes quadratic time over a long select.
    root = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    return root


def find_fields(root: LexborNode, source: str) -> dict[int, Field]:
    """Every control by its node's `mem_id`, in tree order."""
    fields = {node.mem_id: Field(node) for node in root.css(CONTROLS)}
    if fields:
        _assign_forms(root, source, list(fields.values()))
        for fieldset in root.css("fieldset[disabled]"):
            legend = next((child for child in fieldset.iter() if child.tag == "legend"), None)
            spared = {node.mem_id for node in legend.css(CONTROLS)} if legend else set()
            for node in fieldset.css(CONTROLS):
                fields[node.mem_id].disabled |= node.mem_id not in spared
    return fields


def _assign_forms(root: LexborNode, source: str, fields: list[Field]) -> None:
    forms = root.css("form")
    for field in fields:
        field.form = next((node for node in lineage(field.node) if node.tag == "form"), None)
    if forms and (any(field.form is None for field in fields) or any(form.child is None for form in forms)):
        for field, index in zip(fields, _open_forms(source), strict=False):
            if index is not None:
                field.form = forms[index]
    if pointing := [field for field in fields if "form" in field.attributes]:
        by_id = {form.id: form for form in reversed(forms)}
        for field in pointing:
            field.form = by_id.get(field.attributes["form"])


def _open_forms(source: str) -> list[int | None]:
    """For each control, the index of the form that was open where it was written.

    In `<table><form><tr>` the form ends up empty, yet it owns the controls up to `</form>`. The parser
    does not tell, so parse a copy in which each of those tags records its place in the source.
    """

    def mark(tag: re.Match[str]) -> str:
        place = f"{_AT}={tag.start()}"
        return f"<!{place}>{tag[0]}" if tag[1].startswith("/") else f"{tag[0]} {place} "

    def place(node: LexborNode) -> int:
        return int(node.attributes.get(_AT) or 0)

    root = parse(_FORM_TAG.sub(mark, source))
    changes: dict[int, int | None] = {-1: None}
    changes.update((place(form), index) for index, form in enumerate(root.css("form")))
    for node in root.traverse():
        if node.is_comment_node and (end := re.fullmatch(rf"{_AT}=(\d+)", node.comment_content or "")):
            changes[int(end[1])] = None
    places = sorted(changes)
    return [changes[places[bisect(places, place(control)) - 1]] for control in root.css(CONTROLS)]
