"""The direct surface as `auto` uses it: it knows each page's code, and follows simple handlers."""

from dataclasses import replace

from byrote.screen.raw import Document, Snapshot
from byrote.screen.request import Request
from byrote.surfaces.direct import controls, handlers
from byrote.surfaces.direct.page import Page
from byrote.surfaces.direct.surface import DirectSurface
from byrote.surfaces.seam import Connection, Handle


class CarefulSurface(DirectSurface):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.menu: Handle | None = None  # an element that is known to do no more than open a menu
        self._loader.examines = True

    def pages(self) -> list[Page]:
        """Those that are up, in any frame or window."""
        return [frame.page for frame in self._loader.frames()]

    def page_of(self, document: Document) -> Page | None:
        return next((page for page in self.pages() if page.document.id == document.id), None)

    def arrivals(self) -> list[Page]:
        """The pages loaded since the last call, even those that have gone again."""
        pages, self._loader.examined = self._loader.examined, []
        return pages

    def request_of(self, handle: Handle, by_enter: bool) -> Request | None:
        """What a click or the Enter key would send. Nothing is sent."""
        frame, node = self._aim(handle)
        if by_enter:
            return controls.enter(frame.page, node).request
        return (handlers.clicked(frame.page, node) or controls.click(frame.page, node)).request

    async def snapshot(self) -> Snapshot:
        snapshot = await super().snapshot()
        moving = snapshot.loading or any(frame.refresh for frame in self._loader.frames())
        return snapshot if moving else replace(snapshot, still=True)

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        frame, node = self._aim(handle)
        if handle == self.menu:
            await self.hover(handle)
        elif point is None and (effect := handlers.clicked(frame.page, node)):
            await self._apply(frame, effect)
        else:
            await super().click(handle, point)

    async def hover(self, handle: Handle) -> None:
        frame, node = self._aim(handle)
        if handle != self.menu:
            await super().hover(handle)
        elif menu := handlers.menu_of(frame.page, node):
            frame.page.reveal(menu, next(self._loader.ids))

    async def select(self, handle: Handle, label: str) -> None:
        frame, node = self._aim(handle)
        field = frame.page.fields.get(node.mem_id)
        chosen = (
            [each for each in field.options if each.label == label and not each.disabled] if field else []
        )
        if field and chosen and chosen[:1] != field.chosen and "onchange" in field.attributes:
            before, field.chosen = field.chosen, chosen[:1]
            if effect := handlers.changed(frame.page, field):
                frame.page.show(field)
                return await self._apply(frame, effect)
            field.chosen = before
        return await super().select(handle, label)
