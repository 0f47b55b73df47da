"""Widgets as the raw elements that every surface reports. Order, and so most labels, come from geometry."""

from collections.abc import Sequence
from itertools import count

from byrote.screen.layout import Piece, lay_out
from byrote.screen.raw import Element
from byrote.screen.words import words
from byrote.surfaces.desktop.bus import Ref
from byrote.surfaces.desktop.widgets import LEAVES, State, Widget

_ROLES = {"menu": "menuitem", "tab": "tab", "item": "option"}
_SMALL = 3  # widgets, as in a field with its buttons


def _controls_in(widget: Widget) -> list[Widget] | None:
    """Its labels and controls, if it holds nothing else."""
    if widget.kind in LEAVES or widget.kind == "combo":
        return [widget]
    parts = [_controls_in(child) for child in widget.children]
    if widget.kind not in ("", "view", "bar") or None in parts:
        return None
    return [each for part in parts for each in part or ()]


class Markup:
    """For one run of a program. Handles stay with their widgets."""

    def __init__(self) -> None:
        self._handles: dict[object, int] = {}
        self._wrappers = count(-1, -1)
        self._cells: set[tuple[Ref, str]] = set()
        self._outdated: frozenset[tuple[Ref, str]] = frozenset()

    def note_write(self) -> None:
        """GTK keeps a cell's first text unless the program says that its row changed. Many only redraw."""
        self._outdated = frozenset(self._cells)

    def handle(self, widget: Widget) -> int:
        return self._handles.setdefault(widget.place or widget.ref, len(self._handles) + 1)

    def page(self, window: Widget, popups: list[Widget]) -> Element:
        self._wrappers = count(-1, -1)
        attrs = {"role": "dialog"} if window.kind == "dialog" else {}
        attrs |= {"aria-busy": "true"} if State.BUSY in window.state else {}
        title = self._wrap("h1", [window.name])
        return "body", attrs, self.handle(window), [title, *self._inside(window), *map(self._element, popups)]

    def _wrap(self, tag: str, children: Sequence[Element | str]) -> Element:
        return tag, {}, next(self._wrappers), list(children)

    def _inside(self, parent: Widget) -> list[Element | str]:
        """Boxes that only arrange a form are seen through. Panels are kept, so their lines do not mix."""
        is_form = all(_controls_in(child) is not None for child in parent.children)
        pieces = []
        for child in parent.children:
            controls = _controls_in(child)
            for each in (
                controls if controls is not None and (is_form or len(controls) <= _SMALL) else [child]
            ):
                content = " ".join(each.name.split()) if each.kind == "text" else self._element(each)
                if content and (each.kind, each.name) != (
                    "text",
                    parent.name if parent.kind == "group" else None,
                ):
                    pieces.append(Piece(*each.box, content, self.handle(each)))
        return list(lay_out(pieces, self._wrappers))

    def _element(self, widget: Widget) -> Element:
        kind, handle = widget.kind, self.handle(widget)
        attrs = {} if State.SENSITIVE in widget.state else {"disabled": ""}
        if kind in _ROLES and (widget.name or kind == "item"):
            return self._opener(widget, attrs)
        if kind in ("table", "list"):
            return self._table(widget)
        if kind == "group":
            return "fieldset", {}, handle, [self._wrap("legend", [widget.name]), *self._inside(widget)]
        if kind not in LEAVES and kind != "combo":
            return "div", {}, handle, self._inside(widget)
        if kind == "field" and widget.state & (State.EDITABLE | State.MULTI_LINE) == State.MULTI_LINE:
            return "div", {}, handle, [self._wrap("p", [line]) for line in widget.value.splitlines()]
        if label := widget.label or widget.name or widget.hint:
            attrs["aria-label"] = label
        if kind == "button":
            return "button", attrs, handle, [widget.name]
        if kind == "canvas":
            return "canvas", attrs | {"@size": f"{widget.box.width}x{widget.box.height}"}, handle, []
        if words(label):
            attrs["name"] = "_".join(words(label))
        return _field(widget, attrs), attrs, handle, []

    def _opener(self, widget: Widget, attrs: dict[str, str]) -> Element:
        """A menu or a tab, and then whatever it has opened."""
        attrs |= {"role": _ROLES[widget.kind], "@click": ""}
        if widget.kind != "menu" and State.SELECTED in widget.state:
            attrs["aria-selected"] = "true"
        if not widget.name:
            return "li", attrs, self.handle(widget), self._inside(widget)
        own: Element = ("li", attrs, self.handle(widget), [widget.name])
        return self._wrap(
            "div", [own, self._wrap("menu" if widget.kind == "menu" else "div", self._inside(widget))]
        )

    def _cell(self, cell: Widget) -> Element:
        self._cells.add(known := (cell.ref, cell.name))
        return "td", {"@outdated": ""} if known in self._outdated else {}, self.handle(cell), [cell.name]

    def _table(self, table: Widget) -> Element:
        rows: list[Element] = []
        for number, row in enumerate(table.children, table.first_row + 2):
            facts = {"@click": "", "aria-rowindex": str(number)}
            facts |= {"aria-selected": "true"} if State.SELECTED in row.state else {}
            if State.EXPANDABLE in row.state:
                facts["aria-expanded"] = str(State.EXPANDED in row.state).lower()
            if not table.headings and len(row.children) == 1:
                (cell,) = row.children
                rows.append(("li", facts | {"role": "option"}, self.handle(cell), [cell.name]))
            else:
                rows.append(("tr", facts, self.handle(row), [*map(self._cell, row.children)]))
        has_more = table.first_row + len(rows) < table.row_count
        ways = " ".join(["up"] * bool(table.first_row) + ["down"] * has_more)
        attrs = {"@scroll": ways} if ways else {}
        if rows and rows[0][0] == "li":
            return "ul", attrs, self.handle(table), [*rows]
        headings: list[Element] = [("th", {}, self.handle(each), [each.name]) for each in table.headings]
        head = self._wrap("thead", [self._wrap("tr", headings)])
        attrs |= {"role": "treegrid", "aria-rowcount": str(table.row_count + 1)}
        return "table", attrs, self.handle(table), [head, *rows]


def _field(widget: Widget, attrs: dict[str, str]) -> str:
    """Add a field's facts, and return its tag."""
    if widget.kind in ("checkbox", "radio"):
        attrs |= {"type": widget.kind} | ({"@checked": ""} if State.CHECKED in widget.state else {})
        return "input"
    attrs["@value"] = widget.value
    if widget.kind == "combo":
        attrs["@options"] = "\n".join(option.name for option in widget.children)
        return "select"
    attrs |= {} if State.EDITABLE in widget.state else {"readonly": ""}
    attrs |= {"type": "password"} if widget.kind == "password" else {}
    return "textarea" if State.MULTI_LINE in widget.state else "input"
