"""A screen as compact text for a model or a person, and as plain data for a program."""

from collections.abc import Callable, Iterable
from itertools import groupby

from byrote.screen.bearings import depth, groups_of_namesakes
from byrote.screen.model import TEXT_ROLES, TOGGLE_ROLES, Node, Row

TEXT_LIMIT = 12_000  # characters
_LONGEST_NAME = 300
_ROWS_SHOWN = 25
_OPTIONS_SHOWN = 12
_LONGEST_GROUP = 40
_SEPARATORS = "|¦»«›‹·•/,;: "
_UNSEPARATED = str.maketrans("", "", _SEPARATORS)

Ref = Callable[[Node], str]
Mask = Callable[[str], str]  # applied before any text is cut, since half a secret would not be recognised


def matching(nodes: Iterable[Node], text: str, mask: Mask) -> list[Node]:
    """The nodes whose name, value or options hold this text, in any letter case."""
    wanted = " ".join(text.casefold().split())
    texts = ((n, f"{n.name}\n{n.attrs.get('@value', '')}\n{n.attrs.get('@options', '')}") for n in nodes)
    return [node for node, held in texts if wanted in mask(held).casefold()]


def in_context(found: list[Node], nodes: list[Node]) -> list[Node]:
    """Each found node with its row and column headings, or with the value that it labels."""
    kept = set(found)
    for node in found:
        siblings = node.page.nodes
        if node.row:
            for row in (node.row, *node.row.table.heading_rows):
                kept.update(siblings[row.start : row.end])
        else:
            kept.update(other for other in siblings[node.index + 1 : node.index + 2] if other.label)
    return [node for node in nodes if node in kept]


def as_data(node: Node, ref: Ref, mask: Mask) -> dict[str, object]:
    value = node.value and mask(node.value)
    data: dict[str, object] = {"ref": ref(node), "role": node.role, "name": mask(node.name), "value": value}
    if node.page.document.frame:
        data["frame"] = mask(node.page.document.frame)
    if node.row and node.role != "columnheader" and node.column < len(node.row.table.headings):
        data["column"] = mask(node.row.table.headings[node.column])
    if "@size" in node.attrs:
        data["size"] = node.attrs["@size"]
    if node.options:
        data["options"] = list(map(mask, node.options))
    if node.disabled:
        data["disabled"] = True
    return data


def as_text(nodes: list[Node], ref: Ref, mask: Mask, limit: int = TEXT_LIMIT) -> str:
    """One line for each row or line of the page. Long tables are cut first, then the end."""
    lines: list[str] = []
    frame = ""
    rows_seen: dict[object, int] = {}
    size = 0
    pages = dict.fromkeys(node.page for node in nodes)
    groups = {node: mark for page in pages for node, mark in groups_of_namesakes(page).items()}
    for place, run in groupby(nodes, _place):
        members = list(run)
        if members[0].page.document.frame != frame:
            frame = members[0].page.document.frame
            lines.append(f"--- frame {mask(frame) or '(top)'} ---")
        if isinstance(place, Row):
            count = rows_seen[place.table] = rows_seen.get(place.table, 0) + 1
            if count > _ROWS_SHOWN:
                if count == _ROWS_SHOWN + 1:
                    lines.append(f"... this table has {len(place.table.rows)} rows; find one by its text")
                continue
            line = _row(members, ref, mask)
        else:
            shown = filter(_is_worth_showing, members)
            line = " ".join(_node(node, ref, mask, group=groups.get(node, "")) for node in shown)
            line = line and "  " * depth(members[0]) + line
        size += len(line)
        if size > limit:
            lines.append("... the rest is cut; find any part of it by its text")
            break
        if line:
            lines.append(line)
    return "\n".join(lines)


def listed(nodes: list[Node]) -> list[Node]:
    """Those that say something of their own."""
    return [node for node in nodes if _is_worth_showing(node) and not _only_wraps(node)]


def _only_wraps(node: Node) -> bool:
    """Whether it is a cell whose controls say all that it does."""
    if node.row is None or node is not node.cell:
        return False
    inner = [n for n in node.page.nodes[node.index + 1 : node.row.end] if n.column == node.column]
    inner = [n for n in inner if not _separates(n)]
    said = "".join(n.name for n in inner if n.value is None)
    says_the_same = said.translate(_UNSEPARATED) == node.name.translate(_UNSEPARATED)
    return bool(inner) and says_the_same and not any(n.role in TEXT_ROLES for n in inner)


def _is_worth_showing(node: Node) -> bool:
    says_something = bool(node.name or node.label or node.role not in TEXT_ROLES)
    return says_something and not node.names_field and not _separates(node)


def _separates(node: Node) -> bool:
    is_plain = node.role in ("text", "cell") and not node.clickable and node is not node.cell
    return is_plain and node.name != "" and not node.name.strip(_SEPARATORS)


def _place(node: Node) -> object:
    if node.row:
        return node.row
    group = node.group
    if group and group.tag != "tr" and group.group and group.group.tag == "tr":
        group = group.group
    small = group and group.end - group.start <= (12 if group.tag == "tr" else 3)
    return group if small else (node.page, node.line)


def _row(members: list[Node], ref: Ref, mask: Mask) -> str:
    cells = []
    clicks_anywhere = all(node.clickable for node in members)
    for _, run in groupby(members, lambda node: node.column):
        parts = [node for node in run if not _separates(node)]
        parts = parts[1:] if len(parts) > 1 and _only_wraps(parts[0]) else parts
        cells.append(" ".join(_node(part, ref, mask, clicks_anywhere) for part in parts))
    return f"| {' | '.join(cells)} |" + " (clickable)" * clicks_anywhere


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[:_LONGEST_NAME] + "…"


def _node(node: Node, ref: Ref, mask: Mask, row_clicks: bool = False, group: str = "") -> str:
    name = _cut(mask(node.name))
    if size := node.attrs.get("@size"):
        return f'[{ref(node)} {"canvas" if node.tag == "canvas" else "image"} "{name}" {size}]'
    if node.role in TEXT_ROLES:
        kind = (
            " heading"
            if node.role == "heading"
            else " clickable"
            if node.clickable and not row_clicks
            else ""
        )
        return f"[{ref(node)}{kind}] {name}".rstrip()
    kind = "password" if node.is_password else "file" if node.attrs.get("type") == "file" else node.role
    text = f'[{ref(node)} {kind} "{name}"'
    if node.attrs.get("@key", name) != name:
        text += f" {node.attrs['@key']}"
    if group:
        text += f' in "{mask(group)[:_LONGEST_GROUP]}"'
    if expanded := node.attrs.get("aria-expanded"):
        text += " expanded" if expanded == "true" else " collapsed"
    if node.role in TOGGLE_ROLES:
        text += " on" if node.value == "true" else " off"
    elif node.value:
        text += f' = "{_cut(mask(node.value))}"'
    if options := [mask(option) for option in node.options if option]:
        more = f" | +{len(options) - _OPTIONS_SHOWN} more" if len(options) > _OPTIONS_SHOWN else ""
        text += f" options: {' | '.join(options[:_OPTIONS_SHOWN])}{more}"
    if node.disabled or "readonly" in node.attrs:
        text += " disabled" if node.disabled else " readonly"
    return text + "]"
