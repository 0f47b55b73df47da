"""Targets for radio buttons, suggestions and scripted lists, whose own text changes with the input."""

from byrote.locate.evidence import kind_of, neighbour
from byrote.locate.find import find
from byrote.locate.items import LINE
from byrote.locate.rows import key_shape
from byrote.locate.target import Found, SearchHit, Target
from byrote.locate.template import Context, escape, names_in
from byrote.screen.model import TOGGLE_ROLES
from byrote.teach.entering import suggestion_pattern
from byrote.teach.journal import Acted, Taught


def for_any_choice(
    target: Target, entry: Acted, earlier: Taught | None, later: Taught | None, context: Context
) -> Target:
    if entry.node.role == "option" or (
        isinstance(earlier, Acted) and earlier.keep_focus and target.role != "link"
    ):
        key = key_typed_before(target, entry, earlier)
        return _as_the_only_one(target, entry, key, context) if key else _as_suggested(target, entry, context)
    if isinstance(later, Acted) and later.node.role == "option" and entry.node.role == "button":
        return _as_list(target, entry, later, context)
    return _as_chosen(target)


def key_typed_before(target: Target, entry: Acted, earlier: Taught | None) -> str | None:
    """The input for which this suggestion came up, if the target does not pick it by that input."""
    if not (isinstance(earlier, Acted) and earlier.verb == "fill" and earlier.keep_focus) or target.keys:
        return None
    is_new = entry.node.role == "option" or entry.node.name not in earlier.screen.texts
    is_a_button = entry.node.tag in ("button", "input")
    return next(iter(names_in(earlier.value or "")), None) if is_new and not is_a_button else None


def _as_the_only_one(target: Target, entry: Acted, key: str, context: Context) -> Target:
    """A suggestion that does not show its key is named after its record, so its name must not be kept."""
    if key not in context.values:
        return target
    node, hit = entry.node, SearchHit(input=key, shape=key_shape(context.values[key].text))
    for style in (None, *node.attrs.get("class", "").split()):
        only = Target(
            role=node.role, kind=kind_of(node), style=style, frame=target.frame, hit=hit, item_in=LINE
        )
        if _finds(only, entry, context):
            return only
    return target


def _as_list(target: Target, opener: Acted, choice: Acted, context: Context) -> Target:
    """What opens a scripted list shows the present choice, which is each record's own."""
    node = opener.node
    shows_the_choice = any(n.role == "option" and n.name == node.name for n in choice.screen.nodes)
    if target.in_row or not (shows_the_choice or node.name not in choice.after.texts):
        return target
    nameless = Target(
        role=target.role, id=target.id, test_id=target.test_id, kind=kind_of(node), frame=target.frame,
        before=escape(neighbour(node, -1)) or None,
    )  # fmt: skip
    return nameless if _finds(nameless, opener, context) else target


def _as_chosen(target: Target) -> Target:
    """A radio button or checkbox that an input picks keeps no mark of the example's own choice."""
    if target.role not in TOGGLE_ROLES or target.in_row or not target.keys:
        return target
    marks = {key: getattr(target, key) for key in ("name", "choice", "id", "test_id")}
    kept = next((key for key, text in marks.items() if names_in(text or "")), None)
    if kept is None:
        return target
    dropped = dict.fromkeys((*marks.keys() - {kept}, "before", "after"))
    field = target.field if target.role == "radio" or target.choice else None
    return Target(
        **target.model_dump() | dropped | {"field": field, "unlike": (), "needs": ("field",) * bool(field)}
    )


def _as_suggested(target: Target, entry: Acted, context: Context) -> Target:
    """Suggestions all begin alike, so only the input and the figures around it may tell the right one."""
    name = target.name or ""
    if not (name.startswith("{") and names_in(name)) or target.in_row:
        return target
    closer = Target(role=target.role, name=suggestion_pattern(entry.node.name, context), frame=target.frame)
    return closer if _finds(closer, entry, context) else target


def _finds(target: Target, entry: Acted, context: Context) -> bool:
    found = find(target, entry.screen, context)
    return isinstance(found, Found) and found.node is entry.node
