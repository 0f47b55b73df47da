"""The `Surface` protocol, over pages that the loader holds."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from selectolax.lexbor import LexborNode

from byrote.errors import Stop, UsageError
from byrote.screen.raw import Dialog, Document, Snapshot
from byrote.screen.request import Request
from byrote.surfaces.direct import controls
from byrote.surfaces.direct.controls import Effect
from byrote.surfaces.direct.encoding import resolve
from byrote.surfaces.direct.fields import BUTTONS, TOGGLES, TYPED, Field
from byrote.surfaces.direct.loader import Frame, Loader
from byrote.surfaces.direct.page import Page
from byrote.surfaces.direct.scripts import needs_browser, questions
from byrote.surfaces.seam import Connection, Download, Handle, Labels


class DirectSurface:
    def __init__(self, connection: Connection) -> None:
        self.downloads: list[Download] = []
        self._loader = Loader(connection, self.downloads)
        self._asking: tuple[Frame, Effect] | None = None
        self._closed = False

    @property
    def loading(self) -> bool:
        return bool(self._loader.loads) and self._asking is None

    async def open(self, url: str) -> None:
        self._begin_action()
        self._asking = None
        self._loader.halt()
        self._loader.go(self._loader.windows[0], Request("GET", resolve("", url)))
        await asyncio.sleep(0)

    async def snapshot(self) -> Snapshot:
        self._require_open()
        loader = self._loader
        loader.changed.clear()
        if loader.failure:
            raise loader.failure
        return Snapshot(
            tuple(_documents(loader.windows[-1])),
            dialog=Dialog("confirm", self._asking[1].questions[0]) if self._asking else None,
            loading=self.loading,
            timers=any(not timer.cancelled() for timer in loader.due),
            late=loader.late,
        )

    async def changed(self, timeout: float) -> None:
        self._require_open()
        if self.loading:
            self._loader.changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._loader.changed.wait()

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        if point:
            raise needs_browser("A point in a picture needs a browser")
        frame, node = self._aim(handle)
        await self._apply(frame, controls.click(frame.page, node))

    async def hover(self, handle: Handle) -> None:
        _, node = self._aim(handle)
        if "onmouseover" in node.attributes or "onmouseenter" in node.attributes:
            raise needs_browser("This element answers the pointer through a script")

    async def fill(self, handle: Handle, text: str) -> None:
        page, field = self._field(handle, TYPED, "a text field")
        if "readonly" in field.attributes:
            raise Stop("DISABLED", "The field is read-only. If a picker sets it, use the browser engine.")
        field.type(text)
        page.show(field)

    async def blur(self) -> None:
        self._require_open()

    async def select(self, handle: Handle, label: str) -> None:
        page, field = self._field(handle, frozenset({"select"}), "a list of options")
        offered = [option for option in field.options if not option.disabled]
        chosen = [option for option in offered if option.label == label][:1]
        if not chosen:
            some = ", ".join(repr(option.label) for option in offered[:20])
            raise Stop("NO_OPTION", f"The list has no option {label!r}. Choose one that it has: {some}.")
        if chosen != field.chosen:
            questions(field.attributes, "onchange")
            field.chosen = chosen
            page.show(field)

    async def press(self, handle: Handle, key: str) -> None:
        frame, node = self._aim(handle)
        field = frame.page.fields.get(node.mem_id)
        if key == "Enter" and field and field.kind == "textarea":
            await self.fill(handle, field.value + "\n")
        elif key == "Enter":
            await self._apply(frame, controls.enter(frame.page, node))
        elif key in ("Space", " ") and field and field.kind in BUTTONS | TOGGLES:
            await self.click(handle)
        elif key != "Tab":
            raise needs_browser(f"The key {key} needs a browser or a script to answer it")

    async def upload(self, handle: Handle, path: Path) -> None:
        page, field = self._field(handle, frozenset({"file"}), "a file field")
        try:
            field.content = path.read_bytes()
        except OSError as error:
            raise UsageError("BAD_FILE", f"Cannot read {path}: {error.strerror}. Check the path.") from error
        field.value = path.name
        page.show(field)

    async def scroll(self, handle: Handle, way: Literal["up", "down", "left", "right"]) -> None:
        self._aim(handle)
        raise needs_browser("Scrolling shows more only through a script")

    async def answer(self, accept: bool, text: str = "") -> None:
        self._begin_action()
        asking, self._asking = self._asking, None
        if asking and accept:
            frame, effect = asking
            await self._apply(frame, replace(effect, questions=effect.questions[1:]))

    async def picture(self, covered: Sequence[Handle], labels: Labels | None = None) -> bytes | None:
        self._require_open()
        return None

    async def close(self) -> None:
        self._closed = True
        await self._loader.close()

    def _require_open(self) -> None:
        if self._closed:
            raise Stop("SURFACE_LOST", "This session was closed. Start a new one.")

    def _begin_action(self) -> None:
        self._require_open()
        self._loader.due.clear()
        self._loader.late = False
        self._loader.changed.set()

    def _aim(self, handle: Handle) -> tuple[Frame, LexborNode]:
        self._begin_action()
        if self._asking:
            raise Stop("COVERED", "A confirm dialog is in the way. Answer it first.")
        for frame in self._loader.frames():
            if frame.page.document.id == handle.document and 0 <= handle.element < len(frame.page.nodes):
                return frame, frame.page.nodes[handle.element]
        raise Stop("STALE", "The element is gone, because its page was replaced. Look at the screen again.")

    def _field(self, handle: Handle, kinds: frozenset[str], wanted: str) -> tuple[Page, Field]:
        frame, node = self._aim(handle)
        field = frame.page.fields.get(node.mem_id)
        if field is None or field.kind not in kinds:
            raise needs_browser(f"This <{node.tag}> is not {wanted} unless a script makes it one")
        controls.require_enabled(field)
        return frame.page, field

    async def _apply(self, source: Frame, effect: Effect) -> None:
        if effect.questions:
            self._asking = source, effect
        elif effect.change:
            effect.change()
        elif request := effect.request:
            frame = self._loader.target(source, effect.target)
            document = frame.page.document
            address, mark, _ = request.url.partition("#")
            if mark and request.method == "GET" and address == document.url.partition("#")[0]:
                frame.page.document = replace(document, url=request.url)
            else:
                self._loader.go(frame, request, source.page.document.url, effect.download)
                await asyncio.sleep(0)  # so that the gate sees the request before the action returns


def _documents(frame: Frame) -> Iterator[Document]:
    yield frame.page.document
    for child in frame.children:
        if child.shown:
            yield from _documents(child)
