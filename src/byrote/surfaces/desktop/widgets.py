"""Read a window's widgets from the accessibility bus. Nothing is remembered from one reading to the next."""

from asyncio import gather
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntFlag

from byrote.surfaces.desktop.bus import Bus, Ref
from byrote.surfaces.desktop.display import Box

MOST_CELLS = 1500  # of one table at a time; each takes two calls or more
NOWHERE = Box(0, 0, 0, 0)
_NOTHING = Ref("", "")
_LABELLED_BY = 2
_NUMBERS = {  # AT-SPI's roles, by what byrote does with them
    "button": (43, 62, 88, 129),
    "checkbox": (7, 8, 130),
    "radio": (44, 45),
    "field": (52, 61, 79),
    "password": (40,),
    "combo": (11,),
    "text": (29, 73, 81, 83, 116),
    "menu": (33, 35),
    "tab": (37,),
    "item": (32,),
    "table": (55, 65, 66),
    "list": (31,),
    "canvas": (6, 18),
    "dialog": (2, 16, 19),
    "group": (39, 99),
    "view": (49, 68),
    "bar": (48,),
    "ignored": (26, 27, 42, 50, 51, 64),  # icons, gauges, separators and tooltips
}
_KINDS = {number: kind for kind, numbers in _NUMBERS.items() for number in numbers}
LEAVES = frozenset({"button", "checkbox", "radio", "field", "password", "text", "canvas"})


class State(IntFlag):
    ACTIVE = 1 << 1
    BUSY = 1 << 3
    CHECKED = 1 << 4
    EDITABLE = 1 << 7
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSABLE = 1 << 11
    FOCUSED = 1 << 12
    MODAL = 1 << 16
    MULTI_LINE = 1 << 17
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    VISIBLE = 1 << 30


@dataclass(eq=False)
class Widget:
    ref: Ref
    kind: str
    state: State
    box: Box = NOWHERE  # a cell's is asked for when it is needed
    name: str = ""
    hint: str = ""
    label: str = ""
    value: str = ""
    children: list["Widget"] = field(default_factory=list)  # for a table, rows; for a combo box, options
    headings: list["Widget"] = field(default_factory=list)
    opens: bool = False  # it has children, though none may show, as a closed menu does
    place: object = None  # identifies a part of a table, for which Qt may make a new object at each call
    first_row: int = 0
    row_count: int = 0

    @property
    def bar(self) -> Ref | None:
        """Its upright scroll bar, which Qt wraps in a box of its own."""
        parts = (each.children[0] if len(each.children) == 1 else each for each in self.children)
        return next((w.ref for w in parts if w.kind == "bar" and w.box.height > w.box.width), None)

    def descendants(self) -> Iterator["Widget"]:
        yield self
        for child in (*self.headings, *self.children):
            yield from child.descendants()


class Reader:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self.first_rows: dict[Ref, int] = {}  # where to start in each table that is too long to read whole

    async def state(self, ref: Ref) -> State:
        return State((await self._bus.call(ref, "Accessible.GetState") or [0])[0])

    async def box(self, ref: Ref) -> Box:
        return Box(*await self._bus.call(ref, "Component.GetExtents", "u", 0) or NOWHERE)

    async def name(self, ref: Ref) -> str:
        return await self._bus.get(ref, "Accessible.Name") or ""

    async def text(self, ref: Ref) -> str:
        return await self._bus.call(ref, "Text.GetText", "ii", 0, -1) or ""

    async def _kind(self, ref: Ref) -> str:
        return _KINDS.get(await self._bus.call(ref, "Accessible.GetRole"), "")

    async def shallow(self, ref: Ref) -> Widget | None:
        """None for what a person could not see, even by scrolling."""
        state = await self.state(ref)
        if State.SHOWING not in state:
            return None
        kind, box, name = await self._kind(ref), await self.box(ref), await self.name(ref)
        return None if kind == "ignored" else Widget(ref, kind, state, box, name)

    async def read(self, ref: Ref, scrolls: bool = False) -> Widget | None:
        """GTK says of a widget that is scrolled out of view that it is visible, but not showing."""
        state = await self.state(ref)
        if (State.VISIBLE if scrolls else State.SHOWING) not in state:
            return None
        kind, box = await self._kind(ref), await self.box(ref)
        put_away = box.right < 0 and not (scrolls and box.is_unknown)  # as Qt does with panels behind a tab
        if kind == "ignored" or put_away or box.width <= 1:
            return None
        if kind == "button" and State.EXPANDED in state and await self._bus.children(ref):
            kind = "tab"  # an open expander
        widget = Widget(ref, kind, state, box, await self.name(ref))
        if kind == "group" and not widget.name:
            widget.kind = ""
        if kind in ("field", "password", "combo"):
            widget.label = await self._label(ref)
        if kind in ("field", "password"):
            await self._enter_value(widget)
        elif kind in LEAVES and not widget.name:
            widget.hint = await self._bus.get(ref, "Accessible.Description") or ""
        elif kind == "combo":
            return await self._combo(widget)
        elif kind in ("table", "list"):
            await self._table(widget)
        elif kind not in LEAVES and kind != "bar":
            inside = kind == "view" or (scrolls and kind != "menu")
            refs = await self._bus.children(ref)
            widget.opens = bool(refs)
            widget.children = list(filter(None, await gather(*(self.read(each, inside) for each in refs))))
        return widget

    async def _enter_value(self, widget: Widget) -> None:
        if widget.kind == "password":  # some toolkits would give its text away
            widget.value = "***" * bool(await self._bus.get(widget.ref, "Text.CharacterCount"))
        else:
            widget.value = await self.text(widget.ref)

    async def _label(self, ref: Ref) -> str:
        relations = dict(await self._bus.call(ref, "Accessible.GetRelationSet") or ())
        return await self.name(Ref(*labels[0])) if (labels := relations.get(_LABELLED_BY)) else ""

    async def _combo(self, combo: Widget) -> Widget:
        """One that can be typed into is given as its text field."""
        for part in await self._bus.children(combo.ref):
            if await self._kind(part) != "field":
                options = await gather(*map(self._option, await self._bus.children(part)))
                combo.children += [each for each in options if each.name and State.SENSITIVE in each.state]
            elif typed := await self.read(part):
                typed.label = typed.label or combo.label
                return typed
        chosen = await self._bus.call(combo.ref, "Selection.GetSelectedChild", "i", 0)
        shown = (chosen and await self.name(Ref(*chosen))) or combo.name  # which in GTK may be an icon's
        combo.value, combo.name = " ".join(shown.split()), ""
        return combo

    async def _option(self, ref: Ref) -> Widget:
        return Widget(ref, "option", await self.state(ref), name=" ".join((await self.name(ref)).split()))

    async def _table(self, table: Widget) -> None:
        """Rows are asked for by number, so those that are scrolled out of view are here too."""
        bus, ref = self._bus, table.ref
        table.row_count, width = await bus.get(ref, "Table.NRows") or 0, await bus.get(ref, "Table.NColumns")
        headings = await gather(*(self._heading(ref, column) for column in range(width or 0)))
        for column, heading in enumerate(headings):
            heading.place = ref, column
        is_headed = any(each.name and each.box.width > 1 for each in headings)
        columns = [i for i, each in enumerate(headings) if not is_headed or each.box.width > 0]
        table.headings = [headings[i] for i in columns if is_headed]
        table.first_row = min(self.first_rows.get(ref, 0), max(0, table.row_count - 1))
        numbers = range(table.first_row, table.row_count)[: max(2, MOST_CELLS // max(1, len(columns)))]
        table.children = await gather(*(self._row(ref, number, columns) for number in numbers))

    async def _heading(self, table: Ref, column: int) -> Widget:
        ref = Ref(*await self._bus.call(table, "Table.GetColumnHeader", "i", column) or _NOTHING)
        return Widget(ref, "heading", State.SENSITIVE, await self.box(ref), await self.name(ref))

    async def _row(self, table: Ref, number: int, columns: list[int]) -> Widget:
        cells = [await self._cell(table, number, column) for column in columns]
        named = next((cell for cell in cells if cell.name), None)
        state = await self.state(named.ref) if named else State(0)
        place = table, number, tuple(cell.name for cell in cells)
        for column, cell in enumerate(cells):
            cell.place = place, column
        return Widget(table, "row", state, children=cells, place=place)

    async def _cell(self, table: Ref, row: int, column: int) -> Widget:
        ref = Ref(*await self._bus.call(table, "Table.GetAccessibleAt", "ii", row, column) or _NOTHING)
        return Widget(ref, "cell", State.SENSITIVE, name=await self.cell_text(ref))

    async def cell_text(self, ref: Ref) -> str:
        """GTK gives a cell that draws several things as a nameless parent of them."""
        if name := await self.name(ref):
            return name
        if not (parts := await self._bus.children(ref)):
            return "✓" * (State.CHECKED in await self.state(ref))
        named = [(part, name) for part in parts if (name := await self.name(part))]
        return " ".join([name for part, name in named if State.VISIBLE in await self.state(part)])
