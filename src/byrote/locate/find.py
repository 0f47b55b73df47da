"""Find a described node on a screen, or say why not."""

from byrote.locate.evidence import EVIDENCE, family
from byrote.locate.items import find_item
from byrote.locate.links import address_of, likeness
from byrote.locate.rows import contents, find_column, find_row
from byrote.locate.target import Found, Missing, Target
from byrote.locate.template import Context, anyones, names_in
from byrote.locate.vote import vote
from byrote.screen.model import FIELD_ROLES, WHOLE_PAGE, Node, Page, Row
from byrote.screen.tree import Screen
from byrote.screen.words import is_verb


def pages_in(screen: Screen, frame: str, or_any: bool = True) -> list[Page]:
    """The taught frame's page. Only if no frame has that name will the others do."""
    if screen.dialog:
        return []
    named = [page for page in screen.pages if page.document.frame == frame]
    if named and not named[0].nodes and named[0].frames:
        named = []  # what was a page of its own is now inside a frameset
    return named or (screen.pages if or_any else [])


def find(target: Target, screen: Screen, context: Context, writes: bool = False) -> Found | Missing:
    pages = pages_in(screen, target.frame, "frame" not in target.needs)
    if target.role == WHOLE_PAGE:
        return Found(pages[0].whole, ("frame",)) if pages else Missing("absent")
    if target.item or target.item_in:
        return find_item(target, _candidates(target, pages), context, writes)
    if target.in_row:
        row = find_row(target, pages, context, by_column=family(target.role) == "value")
        return row if isinstance(row, Missing) else _in_row(target, row, context, writes)
    candidates = _candidates(target, pages)
    result = vote(target, candidates, context, writes)
    absent = isinstance(result, Missing) and result.reason == "absent"
    if absent and (others := _other_records(target, candidates, context)):
        return Missing("no_such_key", "no entry matches", anchor=others[-1])
    return result


def _other_records(target: Target, candidates: list[Node], context: Context) -> list[Node]:
    """Links like the target's that lead to other records, if they make a list."""
    link, name = target.link or "", target.name or ""
    if target.role == "menuitem" and names_in(name) and "form" in target.needs:  # a terminal's list
        listed = (node for node in candidates if node.scrollers and node.role == target.role)
        return [node for node in listed if EVIDENCE["form"].agrees(target, node, context)]
    if not (names_in(link) or (names_in(name) and "*" in link)):
        return []
    wanted = "sibling" if names_in(link) else "same"
    others = [
        node
        for node in candidates
        if likeness(link, address_of(node, context.base_url), context) == wanted
        and (not names_in(name) or context.matches(anyones(name), node.name))
    ]
    # A lone "Edit" is another record's own page, and says nothing of the one that was asked for.
    is_a_list = not is_verb(name) or names_in(name) or len({n.attrs.get("href") for n in others}) > 1
    return others if is_a_list else []


def _candidates(target: Target, pages: list[Page]) -> list[Node]:
    kind = family(target.role)
    if kind == "value":
        nodes = (node for page in pages for node in page.nodes)
        return [node for node in nodes if node.role not in FIELD_ROLES and node is not node.cell]
    return [node for page in pages for node in page.controls if family(node.role) == kind]


def _in_row(target: Target, row: Row, context: Context, writes: bool) -> Found | Missing:
    how = ("row key",) if target.row or target.row_link else ("only row",)
    column = find_column(row.table, target.column, target, context) if target.column else None
    cell = None if column is None else row.cell_at(column)
    if family(target.role) == "value":
        if cell is None or column is None:
            return Missing("absent", "its row has no such cell")
        if target.label:
            inner = vote(target.model_copy(update={"column": None}), contents(cell)[1:], context, writes)
            return Found(inner.node, (*how, *inner.by), inner.drift) if isinstance(inner, Found) else inner
        heading = row.table.headings[column]
        if context.matches(target.column or "", heading):
            return Found(cell, (*how, "column"))
        return Found(cell, (*how, "column mark"), (f'column "{target.column}" is now "{heading}"',), False)
    nodes = next(filter(None, row.cells)).page.nodes[row.start : row.end]
    controls = [node for node in nodes if family(node.role) == family(target.role)]
    result = vote(target, controls, context, writes)
    if isinstance(result, Missing):
        return result
    return Found(result.node, (*how, *result.by), result.drift, result.exact)
