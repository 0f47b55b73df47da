"""One loaded page: its parsed tree, its fields, and the `Document` that reports them."""

import re
from collections.abc import Callable
from dataclasses import replace

from selectolax.lexbor import LexborNode

from byrote.screen.raw import Document, Element
from byrote.surfaces.direct.code import Code
from byrote.surfaces.direct.encoding import resolve
from byrote.surfaces.direct.facts import Collector
from byrote.surfaces.direct.fields import Field, attributes_of, collapse
from byrote.surfaces.direct.parse import find_fields, parse

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*(?:[;,\s]\s*(?:url\s*=\s*)?(["']?)(.*?)\2\s*)?""", re.I | re.S)


class Page:
    def __init__(
        self,
        source: str,
        *,
        id: int,
        frame: str,
        url: str,
        status: int = 0,
        charset: str = "utf-8",
        base: str = "",
    ) -> None:
        self.charset = charset
        self.source = source
        self.code: Code | None = None  # if the loader has examined it
        self.root = parse(source)
        self.fields = find_fields(self.root, source)
        found: dict[str | None, list[LexborNode]] = {}
        for node in self.root.css("title, base, meta[http-equiv=refresh i], frame, iframe"):
            found.setdefault("frame" if node.tag == "iframe" else node.tag, []).append(node)
        self.frames = _name_frames(found.get("frame", []), frame)
        tree = self._collect(url)
        self.target = _first(found.get("base", []), "target")
        self.meta_refresh = _first(found.get("meta", []), "content")
        base = base or url
        if declared := _first(found.get("base", []), "href"):
            base = resolve(base, declared, charset)
        title = collapse(found["title"][0].text()) if "title" in found else ""
        self.document = Document(id, frame, url, base, title, status, tree)
        self._settle_radios()

    def _collect(self, url: str) -> Element:
        collector = Collector(self.fields, {node.mem_id: path for path, node in self.frames.items()}, url)
        self.nodes, self.shown_frames = collector.nodes, collector.shown_frames
        self._folded = collector.folded
        return collector.collect(self.root)

    def reveal(self, menu: LexborNode, id: int) -> None:
        """Show a hidden element. Handles change, so the document takes a new id."""
        for name in menu.attributes.keys() & {"style", "hidden"}:
            del menu.attrs[name]
        self.document = replace(self.document, id=id, root=self._collect(self.document.url))

    def address(self, reference: str) -> str:
        return resolve(self.document.base, reference, self.charset)

    def refresh(self, header: str) -> tuple[int, str] | None:
        """After how many seconds the page moves on by itself, and where to."""
        match = _REFRESH.fullmatch(header or self.meta_refresh)
        return (int(match[1]), self.address(match[3]) if match[3] else self.document.url) if match else None

    def fields_of(self, form: LexborNode) -> list[Field]:
        return [each for each in self.fields.values() if each.form and each.form.mem_id == form.mem_id]

    def check(self, field: Field) -> None:
        """Click a checkbox or radio button."""
        if field.kind == "radio" and field.name:
            for other in self.fields.values():
                if other.checked and _group(other) == _group(field):
                    other.checked = False
                    self.show(other)
        field.checked = field.kind == "radio" or not field.checked
        self.show(field)

    def reset(self, form: LexborNode) -> None:
        for field in self.fields_of(form):
            field.reset()
            self.show(field)
        self._settle_radios()

    def show(self, field: Field) -> None:
        """Report a field's new state."""

        def restate(old: Element) -> Element:
            kept = {name: value for name, value in old[1].items() if name != "@checked"}
            return old[0], kept | field.facts(), old[2], old[3]

        if field.handle is not None:
            self._edit(field.handle, restate)

    def toggle(self, details: LexborNode) -> None:
        def swap(old: Element) -> Element:
            children, self._folded[old[2]] = self._folded[old[2]], old[3]
            return old[0], old[1], old[2], children

        self._edit(
            next(handle for handle in self._folded if self.nodes[handle].mem_id == details.mem_id), swap
        )

    def _edit(self, handle: int, change: Callable[[Element], Element]) -> None:
        """Copy only the path to the element: earlier snapshots stay as they were."""

        def within(children: list[Element | str]) -> list[Element | str]:
            for index in reversed(range(len(children))):
                child = children[index]
                if not isinstance(child, str) and child[2] <= handle:
                    return [*children[:index], edited(child), *children[index + 1 :]]
            return children

        def edited(element: Element) -> Element:
            tag, facts, own, children = element
            if own == handle:
                return change(element)
            if own in self._folded:
                self._folded[own] = within(self._folded[own])
            return tag, facts, own, within(children)

        self.document = replace(self.document, root=edited(self.document.root))

    def _settle_radios(self) -> None:
        """Of several radio buttons written as checked in one group, the last one is."""
        seen = set()
        for field in reversed(self.fields.values()):
            if field.checked and field.kind == "radio" and field.name:
                if _group(field) in seen:
                    field.checked = False
                    self.show(field)
                seen.add(_group(field))


def _group(field: Field) -> tuple[str, str, int]:
    return field.kind, field.name, field.form.mem_id if field.form else 0


def _first(nodes: list[LexborNode], attribute: str) -> str:
    return next((node.attributes[attribute] or "" for node in nodes if attribute in node.attributes), "")


def _name_frames(nodes: list[LexborNode], parent: str) -> dict[str, LexborNode]:
    prefix = f"{parent}/" if parent else ""
    frames: dict[str, LexborNode] = {}
    for index, node in enumerate(nodes):
        written = attributes_of(node)
        name = written.get("name") or written.get("id") or written.get("title")
        frames[prefix + (name if name and prefix + name not in frames else f"#{index}")] = node
    return frames
