"""The searches that a screen offers for the inputs."""

from collections.abc import Iterator

from byrote.locate.template import escape, hole, names_in
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import PROCEEDS, RETREATS, SEARCHES, says
from byrote.session.entries import options_holding
from byrote.teach.explore.aim import Aim, overlap, sense, wording_of
from byrote.teach.explore.caution import FINDS, may_submit_search, worded_like_a_write
from byrote.teach.explore.moves import Lead, Move, entering

_MOST_FIELDS_TRIED = 3  # of one form, for one input
_REWRITES = frozenset({"replace", "replacement"})
_NEAR = 6  # controls after a field, among which its button may be if no form says so


def neighbours(field: Node) -> list[Node]:
    """The controls that are submitted together with this one."""
    return field.form.controls if field.form else [c for c in field.page.controls if not (c.form or c.row)]


def buttons_after(field: Node) -> list[Node]:
    """Those that may submit the field, the nearest first."""
    controls = neighbours(field)
    later = [control for control in controls if control.index > field.index]
    near = [*later, *(c for c in controls if c.index < field.index)] if field.form else later[:_NEAR]
    return [
        control
        for control in near
        if control.role == "button" or (control.clickable and says(control.name, FINDS | {"go"}))
        if control.attrs.get("type") not in ("reset", "file") and not control.disabled
        if control.submits or "#" not in control.attrs.get("href", "")[:-1]
        if control.submits or control.index > field.index
        if not says(control.name, RETREATS)
    ]


def search_leads(screen: Screen, aim: Aim, unused: frozenset[str]) -> Iterator[Lead]:
    for page in screen.pages:
        fields = [c for c in page.controls if _takes_an_input(c)]
        for form in dict.fromkeys(field.form for field in fields):
            together = [field for field in fields if field.form is form]
            if form and any(
                control.is_password
                or (control.tag == "textarea" and control.value)
                or says(control.name, _REWRITES)
                for control in form.controls
            ):
                continue
            for name in sorted(unused):
                fits = {field: fit for field in together if (fit := _fit(field, name, aim)) is not None}
                for field in sorted(fits, key=lambda field: -fits[field])[:_MOST_FIELDS_TRIED]:
                    entries = _entries(field, name, together, aim, unused)
                    yield from _searches(field, name, fits[field], entries, aim)


def _takes_an_input(node: Node) -> bool:
    is_open = not node.disabled and "readonly" not in node.attrs and not node.is_password
    one_line = node.role == "textbox" and node.tag == "input"
    in_a_record = node.row is not None and len(node.row.table.rows) > 1 and node.row in node.row.table.rows
    return is_open and not in_a_record and (one_line or bool(node.options))


def _fit(field: Node, name: str, aim: Aim) -> float | None:
    """How likely the field is to be the one for this input. None if it cannot be."""
    example, wording = aim.journal.context.values[name], wording_of(field)
    if field.options:
        return 3 if len(options_holding(example.text, field)) == 1 else None
    is_general = says(f"{wording} {field.attrs.get('type', '')}", FINDS)
    if field.value and not example.means(field.value) and not is_general:
        return None
    if field.attrs.get("type") == "number" and not example.text.replace(".", "").isdecimal():
        return None
    if _column_choice(field, name, aim):
        return 6
    named = overlap(sense(name), wording)
    return (
        3 * named
        + 0.5 * overlap(aim.goal - sense(name), wording)
        + is_general
        - 2 * (not named and not is_general)
    )


def _column_choice(field: Node, name: str, aim: Aim) -> Move | None:
    """Where a list beside the field says what to search by, choose the input's column there."""
    example = aim.journal.context.values[name]
    seen_under = {
        heading
        for table in field.page.tables
        for row in table.rows[:200]
        for heading, cell in zip(table.headings, row.cells, strict=False)
        if cell and example.means(cell.name)
    }
    beside = [
        c for c in neighbours(field) if c.options and abs(c.index - field.index) <= 4 and c is not field
    ]
    choices = [
        (overlap(sense(name), option) + (option in seen_under) - 0.1 * len(sense(option)), option, select)
        for select in beside
        for option in select.options
        if select.line == field.line or says(wording_of(select), FINDS | {"by", "field", "column", "in"})
    ]
    score, option, select = max(choices, key=lambda choice: choice[0], default=(0, "", field))
    return Move("select", select, escape(option)) if score > 0.25 else None


def _entries(
    field: Node, name: str, together: list[Node], aim: Aim, unused: frozenset[str]
) -> dict[Node, str]:
    """The template for this field, and for those beside it that plainly take another input or a constant."""
    entries = {field: hole(name)}
    for other in sorted(unused - {name}):
        fits = {f: fit for f in together if f not in entries and (fit := _fit(f, other, aim) or 0) >= 3}
        if fits:
            entries[max(fits, key=lambda f: fits[f])] = hole(other)
    for const, value in aim.consts.items():
        for each in together:
            is_named = not each.options and overlap(sense(const), wording_of(each)) >= 1
            if each not in entries and (is_named or options_holding(value, each)):
                entries[each] = escape(value)
                break
    return entries


def _searches(field: Node, name: str, fit: float, entries: dict[Node, str], aim: Aim) -> Iterator[Lead]:
    """The ways to submit these entries, if the form can be taken for a search."""
    controls, form = neighbours(field), field.form.attrs if field.form else {}
    button = min(filter(may_submit_search, buttons_after(field)), key=_button_rank, default=None)
    action = form.get("action", "").partition("?")[0].rpartition("/")[2]
    headings = [field.section, field.page.document.title, action, field.name]
    says_so = says(
        f"{wording_of(field)} {field.attrs.get('type', '')} {button.name if button else ''}", FINDS
    )
    writes_too = any(c.submits and not (may_submit_search(c) or says(c.name, RETREATS)) for c in controls)
    has_writing_wording = writes_too or any(map(worded_like_a_write, headings))
    if (has_writing_wording and not says_so) or (writes_too and not button):
        return
    others = [c for c in controls if c.role == "textbox" and c not in entries and (field.form or c.value)]
    is_bare = not (has_writing_wording or others)
    is_plain = says_so or says(" ".join(headings), FINDS)
    vaguest = 1 if form.get("method", "").lower() == "post" else 2
    if not (is_plain or is_bare or (button and _button_rank(button) <= vaguest)):
        return
    choice = None if field.options else _column_choice(field, name, aim)
    moves = [choice] if choice and choice.node not in entries else []
    moves += [entering(each, entries[each]) for each in sorted(entries, key=lambda each: each.index)]
    uses = frozenset(used for template in entries.values() for used in names_in(template))
    is_doubtful = writes_too and not (button and says(button.name, FINDS) and says(wording_of(field), FINDS))
    promise = 2 + fit + 2 * is_plain + 3 * (len(uses) - 1) - 9 * is_doubtful
    on_every_page = says(wording_of(field), FINDS) and not choice and action
    place = "" if on_every_page else field.page.document.title
    shape = (action, place, field.name, field.attrs.get("name"), len(controls), name, choice and choice.value)
    endings: list[tuple[Move, ...]] = [(Move("click", button, None, is_bare),)] if button else []
    if not (field.options or writes_too or (button and button.submits)):
        endings.append((Move("press", field, "Enter", is_bare),))
    for tried, ending in enumerate(endings or [()]):  # a list may answer as soon as it is chosen from
        yield Lead((*moves, *ending), promise - 3 * tried, (shape, tried), uses, searches=True)


def _button_rank(button: Node) -> int:
    vocabularies = (FINDS, SEARCHES | {"continue", "select", "next"}, PROCEEDS)
    return next((i for i, each in enumerate(vocabularies) if says(button.name, each)), len(vocabularies))
