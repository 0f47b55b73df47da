"""The searches that a screen offers for the inputs."""

from collections.abc import Iterator

from byrote.locate.template import escape, hole
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import PROCEEDS, RETREATS, SEARCHES, says
from byrote.session.entries import options_holding
from byrote.teach.explore.aim import Aim, overlap, sense, wording_of
from byrote.teach.explore.caution import FINDS, may_submit_search, worded_like_a_write
from byrote.teach.explore.moves import Lead, Move

_MOST_FIELDS_TRIED = 3  # of one form, for one input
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
                control.is_password or (control.tag == "textarea" and control.value)
                for control in form.controls
            ):
                continue
            for name in sorted(unused):
                fits = {field: fit for field in together if (fit := _fit(field, name, aim)) is not None}
                for field in sorted(fits, key=lambda field: -fits[field])[:_MOST_FIELDS_TRIED]:
                    yield from _searches(field, name, fits[field], together, aim, unused)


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


def _entry(field: Node, template: str) -> Move:
    return Move("select" if field.options else "fill", field, template)


def _searches(
    field: Node, name: str, fit: float, together: list[Node], aim: Aim, unused: frozenset[str]
) -> Iterator[Lead]:
    buttons = buttons_after(field)
    usable = sorted(filter(may_submit_search, buttons), key=_button_rank)
    button = next(iter(usable), None)
    action = field.form.attrs.get("action", "").partition("?")[0].rpartition("/")[2] if field.form else ""
    headings = [field.section, field.page.document.title, action]
    says_so = says(
        " ".join([wording_of(field), field.attrs.get("type", ""), button.name if button else ""]), FINDS
    )
    writes_too = any(b.submits and not may_submit_search(b) for b in buttons)
    has_writing_wording = writes_too or any(map(worded_like_a_write, headings))
    if (has_writing_wording and not says_so) or (writes_too and not button):
        return
    entries = {field: _entry(field, hole(name))}
    uses = {name}
    for other in sorted(unused - uses):
        fits = {f: n for f in together if f not in entries and (n := _fit(f, other, aim) or 0) >= 3}
        if fits:
            best = max(fits, key=lambda f: fits[f])
            entries[best] = _entry(best, hole(other))
            uses.add(other)
    for const, value in aim.consts.items():
        for each in together:
            fits_const = (
                options_holding(value, each) if each.options else overlap(sense(const), wording_of(each)) >= 1
            )
            if each not in entries and fits_const:
                entries[each] = _entry(each, escape(value))
                break
    choice = None if field.options else _column_choice(field, name, aim)
    moves = [choice] if choice and choice.node not in entries else []
    moves += sorted(entries.values(), key=lambda move: move.node.index)
    bare = not has_writing_wording and all(
        c in entries for c in neighbours(field) if c.role == "textbox" and (field.form or c.value)
    )
    is_plain = says_so or says(" ".join(headings), FINDS)
    if not (is_plain or bare or (button and _button_rank(button) < 3)):
        return
    if (
        field.form
        and field.form.attrs.get("method", "").lower() == "post"
        and not (is_plain or bare or (button and _button_rank(button) < 2))
    ):
        return
    promise = 2 + fit + 2 * is_plain + 3 * (len(uses) - 1) - 9 * writes_too
    place = (
        field.page.document.title if (field.section and not says(wording_of(field), FINDS)) or choice else ""
    )
    shape = (action, place, field.name, field.attrs.get("name"), len(together), name, choice and choice.value)
    ways = [Move("click", button, None, bare)] if button else []
    if not field.options and not (button and button.submits) and not writes_too:
        ways.append(Move("press", field, "Enter", bare))
    for tried, way in enumerate(ways or [None]):
        submitted = (*moves, way) if way else tuple(moves)
        yield Lead(submitted, promise - 3 * tried, (shape, tried), frozenset(uses), searches=True)


def _button_rank(button: Node) -> int:
    vocabularies = (FINDS, SEARCHES | {"continue", "select", "next"}, PROCEEDS)
    return next((i for i, each in enumerate(vocabularies) if says(button.name, each)), len(vocabularies))
