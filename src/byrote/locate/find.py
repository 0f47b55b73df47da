"""Find a described node on a screen, or say why not."""

from byrote.locate.evidence import family
from byrote.locate.links import address_of, likeness
from byrote.locate.rows import contents, find_column, find_row
from byrote.locate.target import Found, Missing, Target
from byrote.locate.template import Context, names_in
from byrote.locate.vote import interchangeable, vote
from byrote.screen.model import FIELD_ROLES, Group, Node, Page, Row
from byrote.screen.tree import Screen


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
    if target.in_row:
        row = find_row(target, pages, context, by_column=family(target.role) == "value")
        return row if isinstance(row, Missing) else _in_row(target, row, context, writes)
    candidates = _candidates(target, pages)
    if target.item:
        return _in_item(target, pages, candidates, context, writes)
    result = vote(target, candidates, context, writes)
    if isinstance(result, Missing) and result.reason == "absent" and names_in(target.link or ""):
        others = [
            node
            for node in candidates
            if likeness(target.link or "", address_of(node, context.base_url), context) == "sibling"
        ]
        if others:
            return Missing("no_such_key", "no entry matches", anchor=others[-1])
    return result


def _candidates(target: Target, pages: list[Page]) -> list[Node]:
    kind = family(target.role)
    if kind == "value":
        nodes = (node for page in pages for node in page.nodes)
        return [node for node in nodes if node.role not in FIELD_ROLES and node is not node.cell]
    return [node for page in pages for node in page.controls if family(node.role) == kind]


def _in_row(target: Target, row: Row, context: Context, writes: bool) -> Found | Missing:
    how = ("row key",) if target.row or target.row_link else ("only row",)
    column = find_column(row.table, target.column, target, context) if target.column else None
    cell = row.cells[column] if column is not None and column < len(row.cells) else None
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


def _in_item(
    target: Target, pages: list[Page], candidates: list[Node], context: Context, writes: bool
) -> Found | Missing:
    """The target is in the smallest block around the key that has one, unless that block is the list."""
    found: list[Found] = []
    for key in (
        node for page in pages for node in page.nodes if context.matches(target.item or "", node.name)
    ):
        group = key.group
        for _ in range(3):
            if group is None:
                break
            inside = [node for node in candidates if node.page is key.page and group.holds(node)]
            result = vote(target, inside, context, writes)
            if isinstance(result, Found):
                found.append(result)
            twins = group.group and _has_twin(group.group, group, key.page)
            if twins or not (isinstance(result, Missing) and result.reason == "absent"):
                break
            group = group.group
    if found and all(interchangeable(found[0].node, other.node) for other in found):
        return Found(found[0].node, ("item key", *found[0].by), found[0].drift, found[0].exact)
    if found:
        return Missing("ambiguous", f"{len(found)} entries match")
    last = next(
        (n for n in reversed(candidates) if isinstance(vote(target, [n], context, False), Found)), None
    )
    shown = any(context.matches(target.item or "", node.name) for page in pages for node in page.nodes)
    return (
        Missing("no_such_key", "no entry matches", anchor=last) if last and not shown else Missing("absent")
    )


def _has_twin(parent: Group, group: Group, page: Page) -> bool:
    """Whether the block next to this one is of the same make, as the entries of a list are."""
    for index in (group.start - 1, group.end):
        other = page.nodes[index].group if parent.start <= index < parent.end else None
        while other and other.group is not parent:
            other = other.group
        if other and (other.tag, other.classes) == (group.tag, group.classes):
            return True
    return False
