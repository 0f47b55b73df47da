"""Forms that scroll. GTK tells neither where a widget out of view is, nor whether it is hidden altogether."""

from asyncio import gather

from byrote.surfaces.desktop.bus import Bus, Ref
from byrote.surfaces.desktop.display import Box
from byrote.surfaces.desktop.widgets import Reader, Widget

_MOST_PAGES = 50


class Panes:
    def __init__(self, bus: Bus, reader: Reader) -> None:
        self._bus = bus
        self._reader = reader
        self._places: dict[tuple[Ref, float], Box | None] = {}  # by widget and pane length; unscrolled

    async def complete(self, window: Widget) -> None:
        """Give widgets that are out of view their places, and drop those that have none."""
        for pane in window.descendants():
            for port in (each for each in pane.children if each.kind == pane.kind == "view"):
                port.box = pane.box  # GTK takes the viewport itself to scroll out of view
            if pane.bar and (unplaced := [each for each in pane.descendants() if each.box.is_unknown]):
                await self._place(pane, pane.bar, unplaced)
        for each in window.descendants():
            each.children = [child for child in each.children if not child.box.is_unknown]

    async def _place(self, pane: Widget, bar: Ref, unplaced: list[Widget]) -> None:
        offset, length = await self._offset(bar), await self._bus.get(bar, "Value.MaximumValue") or 0
        if new := [each.ref for each in unplaced if (each.ref, length) not in self._places]:
            self._places |= {(ref, length): None for ref in new}
            step = max(1, pane.box.height * 3 // 4)
            for top in range(0, int(length) + step, step)[:_MOST_PAGES]:
                await self._bus.set(bar, "Value.CurrentValue", top)
                reached = await self._offset(bar)
                for ref, box in zip(new, await gather(*map(self._reader.box, new)), strict=True):
                    if not box.is_unknown:
                        self._places[ref, length] = box._replace(y=box.y + reached)
            await self._bus.set(bar, "Value.CurrentValue", offset)
        for each in unplaced:
            if place := self._places[each.ref, length]:
                box = place._replace(y=place.y - offset)
                if box.bottom <= pane.box.y + 2 or box.y >= pane.box.bottom - 2:  # or it would be showing
                    each.box = box

    async def _offset(self, bar: Ref) -> int:
        return round(await self._bus.get(bar, "Value.CurrentValue") or 0)

    async def scroll_to(self, pane: Widget, widget: Widget) -> None:
        assert pane.bar is not None
        by = widget.box.centre[1] - pane.box.centre[1]
        await self._bus.set(pane.bar, "Value.CurrentValue", max(0, await self._offset(pane.bar) + by))
