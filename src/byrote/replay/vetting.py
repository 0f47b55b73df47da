"""Let the direct engine go on only while it meets what a browser has been seen to agree with."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from byrote.capability.direct import Standing
from byrote.capability.explain import step_text
from byrote.capability.library import Plan
from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.shown import Shown
from byrote.locate.template import Context
from byrote.replay.signing import REFUSED, refused
from byrote.screen.model import Node, Table
from byrote.screen.request import Request
from byrote.session.session import Session, handle_of, summary
from byrote.session.witness import Witness
from byrote.surfaces.direct import marks
from byrote.surfaces.direct.careful import CarefulSurface
from byrote.surfaces.direct.code import Code, digest
from byrote.surfaces.direct.fields import Field, lineage
from byrote.surfaces.direct.page import Page

UNPROVEN = "UNPROVEN"
_ALERT = re.compile(r"""alert\(\s*(["'])(.{1,200}?)\1""")
_PLAIN_FIELDS = ("text", "search", "password", "textarea", "select", "checkbox", "radio")


class Vetting(Witness):
    session: Session

    def __init__(self, plan: Plan, standing: Standing, context: Context) -> None:
        self.plan = plan
        self.fields = standing.fields
        self._seen = standing.seen
        self._context = context
        self._typed: list[str] = []  # the exact shapes of what was typed where a script could change it
        self._writing = False
        self._last: Act | Read | None = None

    def require(self, key: str, unseen: str) -> None:
        if key not in self._seen:
            raise Stop(UNPROVEN, f"{unseen}. `byrote check` has not compared that with a browser.")

    def require_page(self, page: Page, code: Code) -> None:
        if code.fingerprint() not in self._seen:
            where = summary(Request("", page.document.url)).strip()
            self.require(code.fingerprint(self.without_inputs), f"{where} has other scripts or styles")

    def without_inputs(self, text: str) -> str:
        for name in self.plan.capability.inputs.keys() & self._context.values.keys():
            for spelling in filter(None, self._context.values[name].spellings):
                if spelling in text:
                    text = re.sub(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", f"<{name}>", text)
        return text

    def borrowed(self, session: Session) -> None:
        self.session = session
        surface = session.surface
        assert isinstance(surface, CarefulSurface)
        left = surface.arrivals()
        if session.last_task != self.plan.capability.name:
            left += surface.pages()
        if any(page.code and not page.code.is_bare for page in left):
            session.last_task = None  # this task has not vouched for them, so it opens its own first page

    def using(self, step: Act | Read, used: Node | Table, context: Context) -> None:
        surface = self.session.surface
        if not isinstance(surface, CarefulSurface) or (self._writing and isinstance(step, Act)):
            return
        if not self._writing or step in self.plan.capability.steps:
            self._vet(surface, step, used, context)
        self._last = step
        self._writing |= isinstance(step, Act) and step.effect == "write"

    def _vet(self, surface: CarefulSurface, step: Act | Read, used: Node | Table, context: Context) -> None:
        self._require_pages(surface)
        surface.menu = None
        if all(page.code and page.code.is_plain for page in surface.pages()):
            return
        use = step_text(step)
        if isinstance(used, Table):
            rows = (*used.heading_rows, *used.rows)
            values = [cell for row in rows for cell in row.cells if cell]
            self._require_marks(use, values)
        else:
            values = [used]
            self._require_marks(use, [used, *_locating(step, used, context)])
        for shown in step.given:
            self._require_marks(str(shown), _showing(shown, self.session.screen.nodes, context))
        page, code = self._page_of(values[0])
        if isinstance(step, Read):
            self.reading(use, values, page, code)
        elif isinstance(used, Node):
            surface.menu = handle_of(used) if step.reveals else None
            if control := page.fields.get(page.nodes[used.handle].mem_id):
                self.entering(step, control, page, code, context)

    def turning(self, control: Node) -> None:
        surface = self.session.surface
        if isinstance(surface, CarefulSurface) and not self._writing:
            self._require_pages(surface)
            self._require_marks("A list's pager", [control])

    def answering(self, code: str, message: str) -> None:
        surface = self.session.surface
        if self._writing or not isinstance(surface, CarefulSurface):
            return
        self._require_pages(surface)
        for shape in self._typed:
            self.require(digest(code, shape), f"A script may have changed an input of the shape {shape}")
        nodes = self.session.screen.nodes
        # With no message, the answer rests on what a list lacks, so all of the screen counts.
        self._require_marks(f"The outcome {code}", [n for n in nodes if n.name == message] or nodes)

    def stopping(self) -> None:
        """A sign-in that is refused by an alert must not pass for a changed app, and be sent again."""
        surface = self.session.surface
        if isinstance(surface, CarefulSurface) and self._last in self.plan.profile.sign_in[-1:]:
            scripts = [page.code.inline.source for page in surface.arrivals() if page.code]
            if said := next((t for s in scripts for _, t in _ALERT.findall(s) if REFUSED.search(t)), None):
                raise refused(self.plan, said)

    def reading(self, use: str, nodes: list[Node], page: Page, code: Code) -> None:
        """A script may restyle only some figures, such as the negative ones."""
        if code.scripts:
            figures = (node.text for node in nodes if any(map(str.isdigit, node.text)))
            for signs in {_kinds(re.sub(r"[\d\s.,]", "", text).lower()) for text in figures}:
                self.require(digest(use, "shows", signs), f"{use}: the figure is written in a new way")

    def entering(self, step: Act, control: Field, page: Page, code: Code, context: Context) -> None:
        """A script may pad, trim, upper-case or refuse only some entries."""
        use = step_text(step)
        if step in self.plan.profile.sign_in:
            for each in page.fields.values():
                if each.kind == "hidden" and each.name in self.fields:
                    each.value = self.fields[each.name]
            return
        if control.form:
            self._require_elements(use, [control.form], code)
        checked = control.kind not in _PLAIN_FIELDS or control.attributes.keys() & {"pattern", "minlength"}
        if step.names and step.value and (code.scripts or checked):
            text = context.fill(step.value)
            watched = checked or self.plan.capability.write_steps or _is_watched(control, code)
            shape = text if step.do == "check" else _shape(text) if watched else _kinds(text)
            self.require(digest(use, "types", shape), f"{use}: this entry has a new length or form")
            self._typed.append(_shape(text))

    def _require_pages(self, surface: CarefulSurface) -> None:
        for page in surface.arrivals():
            assert page.code is not None
            self.require_page(page, page.code)

    def _page_of(self, node: Node) -> tuple[Page, Code]:
        surface = self.session.surface
        page = surface.page_of(node.page.document) if isinstance(surface, CarefulSurface) else None
        if page is None or page.code is None:
            raise Stop(UNPROVEN, "It uses a frame that has no address of its own.")
        return page, page.code

    def _require_marks(self, use: str, nodes: Iterable[Node]) -> None:
        by_page: dict[int, list[Node]] = {}
        for node in nodes:
            by_page.setdefault(node.page.document.id, []).append(node)
        for used in by_page.values():
            page, code = self._page_of(used[0])
            if not code.is_plain:
                self._require_elements(use, _elements(used, page), code)

    def _require_elements(self, use: str, elements: Iterable[LexborNode], code: Code) -> None:
        for mark in dict.fromkeys(marks.mark(element, code) for element in elements):
            if mark.startswith("noscript"):
                raise Stop(UNPROVEN, f"{use}: it stands in <noscript>, which a browser does not show.")
            if mark:
                self.require(
                    digest(use, self.without_inputs(mark) if "=" in mark else mark), f"{use}: <{mark}> is new"
                )


def _elements(nodes: list[Node], page: Page) -> Iterator[LexborNode]:
    above: set[int] = set()
    for node in nodes:
        element = page.nodes[node.handle]
        for each in lineage(element):
            if each.mem_id in above:
                break
            above.add(each.mem_id)
            yield each
        if node.role in ("text", "heading"):
            yield from marks.line_of(element)
        else:
            yield from marks.inside(element)


def _locating(step: Act | Read, node: Node, context: Context) -> Iterator[Node]:
    """The nodes by which the target was told from others: its heading and its row's key, or its label."""
    if node.row:
        keys = (step.target.row or {}).values() if step.target else ()
        yield from (c for c in node.row.cells if c and any(context.matches(key, c.name) for key in keys))
        yield from filter(None, (row.cell_at(node.column) for row in node.row.table.heading_rows))
        yield from filter(None, [node.cell])
    elif node.label and node.value is None and node.index > node.gap:
        yield node.page.nodes[node.index - node.gap - 1]


def _showing(shown: Shown, nodes: list[Node], context: Context) -> list[Node]:
    """The nodes that could have passed a check of whose record this is."""
    if shown.where in ("url", "title"):
        return []
    matching = [node for node in nodes if context.matches(shown.text, node.text)]
    labelled = [node for node in matching if shown.label and context.matches(shown.label, node.label)]
    return labelled or matching


def _is_watched(control: Field, code: Code) -> bool:
    handled = any(name.startswith("on") for name in control.attributes)
    names = {control.name, control.node.id or ""} - {""}
    return handled or bool(names & code.inline.words) or any(names & each.selects for each in code.scripts)


def _shape(text: str) -> str:
    return "".join("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text)


def _kinds(text: str) -> str:
    return "".join(sorted(set(_shape(text))))
