"""What must be true before a step: the right record, the entered values, and its own target."""

from collections.abc import Iterable

from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.find import find
from byrote.locate.shown import Shown, holds
from byrote.locate.target import Found, Missing
from byrote.locate.template import ANY, Context, names_in
from byrote.screen.model import Node
from byrote.screen.points import fits
from byrote.screen.tree import Screen
from byrote.session.entries import holds_entry, options_for, same_element, with_date_format


def wrong_record(given: Iterable[Shown], screen: Screen, context: Context) -> Stop | None:
    for shown in given:
        if all(name in context.values for name in names_in(shown.text)):
            verdict = holds(shown, screen, context)
            if verdict:
                continue
            expected = f"Expected a screen on which {shown}."
            if verdict is None:
                return Stop("CHECKPOINT", expected)
            return Stop("WRONG_RECORD", f"Another record is on the screen. {expected}")
    return None


def field_of(step: Act, typed_into: Node, screen: Screen, context: Context) -> Node | None:
    """The field that a step entered, though the page may have been drawn again since."""
    if node := same_element(typed_into, screen):
        return node
    found = find(step.target, screen, context)
    return found.node if isinstance(found, Found) else None


def changed_entry(entered: Iterable[tuple[Act, Node]], screen: Screen, context: Context) -> Stop | None:
    for step, typed_into in entered:
        node, value = field_of(step, typed_into, screen, context), step.value or ""
        if node and holds_entry(step.do, value, node, with_date_format(value, step.date_format, context)):
            continue
        now = "is gone" if node is None else f'holds "{node.text}"' if len(node.text) < 200 else "differs"
        return Stop("ENTRY_CHANGED", f"{value} was entered, but {step.target} {now}. Nothing was sent.")
    return None


def located(step: Act | Read, screen: Screen, context: Context) -> Found | Missing | Stop:
    """The step's target. `Missing` is left for a key that this part of a list lacks."""
    assert step.target is not None
    found = find(step.target, screen, context, writes=isinstance(step, Act) and step.effect == "write")
    if isinstance(found, Missing):
        return found if found.reason == "no_such_key" else not_found(step, found)
    if isinstance(step, Act):
        if found.node.disabled:
            return Stop("DISABLED", f"{_opening(step)} is disabled.")
        if step.point and not fits(step.point, found.node):
            size = found.node.attrs.get("@size", "another size")
            return Stop(
                "RESIZED", f"{_opening(step)} is now {size}, so {step.point} is not clicked. Teach it again."
            )
        if step.do == "wait" and not shows(step.value or "", (node.name for node in screen.nodes), context):
            return Stop("CHECKPOINT", f'Expected the screen to show "{step.value}".')
        if step.do == "select" and len(options := options_for(step.value or "", found.node, context)) != 1:
            count = f"{len(options)} options" if options else "no option"
            return Stop("NO_OPTION", f'{_opening(step)} has {count} for "{context.fill(step.value or "")}".')
    return found


def shows(template: str, texts: Iterable[str], context: Context) -> bool:
    return any(context.matches(f"{ANY}{template}{ANY}", text) for text in texts)


def not_found(step: Act | Read, missing: Missing) -> Stop:
    if missing.reason == "ambiguous":
        return Stop("AMBIGUOUS", f"Cannot tell which is {step.target}: {missing.detail}.")
    if missing.reason == "unconfirmed":
        return Stop("UNCONFIRMED", f"Found one row, but {missing.detail}.")
    return Stop("TARGET_NOT_FOUND", f"Could not find {step.target}{missing.detail and ': '}{missing.detail}.")


def _opening(step: Act) -> str:
    return "T" + str(step.target)[1:]
