"""Follow one run in the browser, and hold a direct run to what was seen."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from byrote.capability.direct import Standing
from byrote.capability.library import Plan
from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.guard.effects import is_harmless
from byrote.locate.links import TOKEN_NAME
from byrote.locate.template import Context, has_token
from byrote.replay.vetting import UNPROVEN, Vetting
from byrote.screen.model import Node, Table
from byrote.screen.request import Request
from byrote.session.session import Session, handle_of
from byrote.session.witness import Witness
from byrote.surfaces.direct import marks
from byrote.surfaces.direct.careful import CarefulSurface
from byrote.surfaces.direct.code import Code, tokenless
from byrote.surfaces.direct.fields import Field
from byrote.surfaces.direct.page import Page

_CLICK_POINT = re.compile(r"(^|\.)[xy]$")
_UNSEEN_WORK = {
    "opens a socket or a worker": re.compile(r"new\s+(WebSocket|(Shared)?Worker)\b|serviceWorker\.register"),
    "sets a cookie": re.compile(r"document\.cookie\s*=(?!=)"),
    "loads more scripts": re.compile(r"""\bimport\s*[({*"']|\bimport \w+ from|createElement\(.script"""),
}


@dataclass
class Trace(Witness):
    """What a run sent."""

    requests: list[Request] = field(default_factory=list)
    keyed_from: int | None = None  # the first that could depend on the inputs, and not on where it started

    def sending(self, request: Request) -> None:
        self.requests.append(request)

    def using(self, step: Act | Read, used: Node | Table, context: Context) -> None:
        if self.keyed_from is None and not context.values.keys().isdisjoint(step.names):
            self.keyed_from = len(self.requests)

    @property
    def keyed(self) -> list[Request]:
        return [] if self.keyed_from is None else self.requests[self.keyed_from :]

    def feeding(self) -> Request | None:
        """A background request whose answer could have reached the screen."""
        answered = (r for r in self.requests if not r.navigation and r.status != 204 and r.status < 400)
        return next((r for r in answered if not re.search(r"\.ico\b", r.url)), None)


@dataclass
class Lesson:
    """What the direct runs of one comparison have met."""

    browser: list[Request]
    direct: list[Request] = field(default_factory=list)
    pages: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)
    fields: dict[str, str] = field(default_factory=dict)
    has_code: bool = False

    def standing(self) -> Standing:
        return Standing(pages=tuple(sorted(self.pages)), marks=tuple(sorted(self.marks)), fields=self.fields)


class Comparing(Vetting):
    """Learns where a replay would check, and holds back any request that the browser did not send."""

    def __init__(self, plan: Plan, lesson: Lesson, context: Context, fresh: bool) -> None:
        super().__init__(plan, Standing(), context)
        self.fields = lesson.fields
        self.trace = Trace(keyed_from=0 if fresh else None)
        self.mirrors = False  # the browser took this very run, so its links and searches must match too
        self.reopens = False  # it starts from the first page, wherever the session is
        self.write: Request | None = None  # what the write step would send
        self._lesson = lesson

    def borrowed(self, session: Session) -> None:
        super().borrowed(session)
        session.last_task = None if self.reopens else session.last_task

    def require(self, key: str, unseen: str) -> None:
        self._lesson.marks.add(key)

    def require_page(self, page: Page, code: Code) -> None:
        for work, sign in _UNSEEN_WORK.items():
            if sign.search(code.inline.source):
                raise Stop(UNPROVEN, f"A script on {urlsplit(page.document.url).path} {work}.")
        self._lesson.pages.add(code.fingerprint(self.without_inputs))
        self._lesson.has_code |= not code.is_bare

    def using(self, step: Act | Read, used: Node | Table, context: Context) -> None:
        self.trace.using(step, used, context)
        super().using(step, used, context)
        surface = self.session.surface
        if isinstance(step, Act) and step.effect == "write" and step.do in ("click", "press"):
            assert isinstance(surface, CarefulSurface) and isinstance(used, Node)
            self.write = surface.request_of(handle_of(used), by_enter=step.do == "press")

    def reading(self, use: str, nodes: list[Node], page: Page, code: Code) -> None:
        """A script that left the example's value alone may not do so for the next record."""
        super().reading(use, nodes, page, code)
        for node in nodes if code.scripts else ():
            for element in marks.line_of(page.nodes[node.handle]):
                names = {element.id or "", *(element.attributes.get("class") or "").split()}
                selected = {name for script in code.scripts for name in names & script.selects}
                if selected := selected | ({element.id or ""} & code.inline.words):
                    raise Stop(UNPROVEN, f'{use}: a script works on it, as "{min(selected)}".')

    def entering(self, step: Act, control: Field, page: Page, code: Code, context: Context) -> None:
        if step in self.plan.profile.sign_in:
            sent = {name: value for r in reversed(self._lesson.browser) for name, value in r.fields()}
            for each in page.fields.values():
                value = sent.get(each.name, each.value)
                if each.kind == "hidden" and value != each.value and _sets(code, each.name, value):
                    self.fields[each.name] = value
        super().entering(step, control, page, code, context)

    def sending(self, request: Request) -> None:
        mask = self.session.redactor.secrets
        matters = (self.mirrors and self.trace.keyed_from is not None) or not is_harmless(request)
        if matters or any(mask(value) != value for _, value in request.fields()):
            self.require_among(request, self._lesson.browser, "Without a browser, it would send")
        self._lesson.direct.append(request)

    def require_among(self, request: Request, others: list[Request], sender: str) -> None:
        differences = [
            _difference(request, o, self._may_vary) for o in others if _place(o) == _place(request)
        ]
        if all(differences):
            fewest = min(differences, key=len, default=[])
            detail = f" with another value for {', '.join(fewest[:3])}" if fewest else ""
            raise Stop(
                UNPROVEN,
                f"{sender} {_route(request)}{detail or ', which the other engine does not'}.",
            )

    def _may_vary(self, name: str, one: str, other: str) -> bool:
        """Whether these are two tokens, which the server gave, and no script or input had a hand in."""
        both, surface = f"{one} {other}", self.session.surface
        if _CLICK_POINT.search(name) and (one + other).isdecimal():
            return True
        named = TOKEN_NAME.search(name) or re.search(r"(?i)(^|_)tok$|state$", name)
        random = min(len(one), len(other)) >= 12 and abs(len(one) - len(other)) <= 4 and both.count(" ") == 1
        if not (one and other and (named or random)) or self.session.redactor.secrets(both) != both:
            return False
        if any(len(value.text) > 2 and has_token(both, value) for value in self._context.values.values()):
            return False
        pages = surface.pages() if isinstance(surface, CarefulSurface) else []
        return not any(page.code and _sets(page.code, name) for page in pages)


def outline(request: Request) -> str:
    """With the names of its first few fields, and none of their values."""
    names = list(dict.fromkeys(name for name, _ in request.fields()))[:5]
    return _route(request) + (f" ({', '.join(names)})" if names else "")


def _sets(code: Code, name: str, literal: str | None = None) -> bool:
    value = "(?!=)" if literal is None else rf"""\s*(["']?){re.escape(literal)}\1(?![\w+])"""
    assignment = re.compile(rf"""\b{re.escape(name)}["'\])]*\.value\s*={value}""")
    return any(name in script.source and assignment.search(script.source) for script in code.scripts)


def _route(request: Request) -> str:
    return f"{request.method} {'/'.join(map(tokenless, urlsplit(request.url).path.split('/')))}"


def _place(request: Request) -> tuple[str, str, str]:
    return urlsplit(request.url).netloc, _route(request), request.content_type.partition(";")[0]


def _difference(one: Request, other: Request, may_vary: Callable[[str, str, str], bool]) -> list[str]:
    """The names of the fields in which they differ."""
    values: dict[str, tuple[list[str], list[str]]] = {}
    for side, request in enumerate((one, other)):
        for name, value in request.fields():
            values.setdefault(name, ([], []))[side].append(value)
    return [
        name
        for name, (ours, theirs) in values.items()
        if len(ours) != len(theirs)
        or any(a != b and not may_vary(name, a, b) for a, b in zip(ours, theirs, strict=True))
    ]
