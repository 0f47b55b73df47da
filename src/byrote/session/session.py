"""The one door to a surface. Every teacher and every replay acts through here, under the app's rules."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Literal, cast
from urllib.parse import urljoin, urlsplit

from byrote.capability.steps import BACK, Verb
from byrote.errors import Stop
from byrote.guard.effects import is_harmless
from byrote.guard.policy import origin_of
from byrote.guard.redact import Redactor
from byrote.locate.template import Context, fill, names_in
from byrote.screen.model import Node
from byrote.screen.points import position
from byrote.screen.raw import Snapshot
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.session.entries import is_on
from byrote.session.site import Site
from byrote.session.witness import NOBODY
from byrote.surfaces.seam import Connection, Handle, Labels, Surface, Verdict

Opener = Callable[[Connection], Awaitable[Surface]]
Permit = Callable[[Request], Verdict | str]
"""The driver's say on a request that policy allows: `allow`, `once`, or else the reason to block it."""

Way = Literal["up", "down", "left", "right"]
NO_INPUT = ("STALE", "COVERED", "DISABLED", "NO_OPTION", "FOCUS_LOST")
"""Stops after which the app has received nothing, so the action can be tried again."""

_MOST_REMEMBERED = 500  # requests since the last action; a page may poll for hours
_MOST_BACK = 50


def _at_rest(request: Request) -> str:
    return "allow" if is_harmless(request) else "no run is using this session"


def handle_of(node: Node) -> Handle:
    return Handle(node.page.document.id, node.handle)


class Session:
    surface: Surface

    def __init__(self, site: Site, redactor: Redactor) -> None:
        self.site = site
        self.redactor = redactor
        self.permit: Permit = _at_rest
        self.witness = NOBODY
        self.overseer: Callable[[Request, str], str] | None = None  # has the last word during a handoff
        self.screen = Screen(Snapshot(()))
        self.outdated = True  # something was done after `screen` was taken
        self.acted_at = monotonic()
        self.requests: list[Request] = []  # those let through since the last action
        self.blocked: list[tuple[Request, str]] = []
        self.signed_in = False
        self.runs = 0
        self.last_task: str | None = None  # the capability that left it in good order, if one did
        self.reloads: set[str] = set()  # capabilities that could not start from where they had ended
        self._typed_into: Handle | None = None  # the field whose calendar or suggestions may still be open
        self.trail: deque[str] = deque(maxlen=_MOST_BACK)  # the addresses that this run has acted at
        self._code = ""  # the secret being typed one digit to a box

    async def connect(self, opener: Opener) -> None:
        """Start on a new surface, with no cookies."""
        self.surface = await opener(self.site.connection(self._gate))
        self.screen, self.outdated = Screen(Snapshot(())), True
        self.signed_in, self.last_task = False, None

    def _gate(self, request: Request) -> Verdict:
        verdict = self.site.rules.forbids(request) or ("allow" if request.asset else self.permit(request))
        if self.overseer and not request.asset:
            verdict = self.overseer(request, verdict)
        if verdict == "allow" or verdict == "once":
            if not request.asset:
                self.witness.sending(request)
            if not request.asset and len(self.requests) < _MOST_REMEMBERED:
                self.requests.append(request)
            return "once" if verdict == "once" else "allow"
        if len(self.blocked) < _MOST_REMEMBERED:
            self.blocked.append((request, verdict))
        return "block"

    def rest(self) -> None:
        """Between runs, the page may keep itself alive, and no more."""
        self.permit, self.outdated = _at_rest, True
        self.trail.clear()

    def begin(self, permit: Permit) -> None:
        """Start a new action: the requests from now on are its own."""
        self.permit, self.requests, self.blocked = permit, [], []
        self.acted_at, self.outdated = monotonic(), True

    def adopt(self, permit: Permit) -> None:
        """Carry on from the page as last observed, without what an earlier run sent from it."""
        self.begin(permit)
        self.outdated = False

    async def open(self, url: str, permit: Permit) -> None:
        self.begin(permit)
        self.trail.clear()
        async with self._responding():
            await self.surface.open(url)

    def address_for(self, value: str, context: Context) -> str:
        """Where `navigate` leads."""
        self.site.require_addresses()
        if value != BACK:
            return urljoin(self.site.url, context.fill_url(value))
        earlier = next((url for url in reversed(self.trail) if url != self.screen.url), None)
        if earlier is None:
            raise Stop("NO_WAY_BACK", "The window has had no other address. Use the app's own links.")
        return earlier

    async def observe(self) -> Screen:
        async with self._responding():
            snapshot = await self.surface.snapshot()
        self.screen, self.outdated = Screen(snapshot, self.screen), snapshot.loading
        return self.screen

    async def act(self, verb: Verb, node: Node, value: str, context: Context, permit: Permit) -> None:
        """Perform one action. For `fill` and `upload` the value is a template; for `select`, an option."""
        self.site.rules.check_action(verb, node)
        if node.disabled:
            raise Stop("DISABLED", f'The {node.role} "{node.name}" is disabled.')
        surface, handle = self.surface, handle_of(node)
        text = await self._text(value, node, context) if verb == "fill" else value
        text = self.address_for(value, context) if verb == "navigate" else text
        if verb == "navigate" and value == BACK:
            while self.trail.pop() != text:
                pass
        else:
            self.trail.append(self.screen.url)
        self.begin(permit)
        async with self._responding():
            match verb:
                case "click":
                    await self._click(handle, position(value))
                case "navigate":
                    await surface.open(text)
                case "scroll":
                    await surface.scroll(
                        Handle(handle.document, node.page.document.root[2]), cast(Way, value)
                    )
                case "hover":
                    await surface.hover(handle)
                case "fill":
                    await surface.fill(handle, text)
                    self._typed_into = handle
                case "select":
                    await surface.select(handle, value)
                case "press":
                    await surface.press(handle, value)
                case "upload":
                    await surface.upload(handle, Path(context.fill(value)))
                case "check":
                    await self._set(node, is_on(context.fill(value)))

    @asynccontextmanager
    async def _responding(self) -> AsyncIterator[None]:
        """A script that never returns would otherwise hold the run for ever."""
        try:
            async with asyncio.timeout(self.site.profile.budget.step_seconds):
                yield
        except TimeoutError:
            raise Stop("SURFACE_LOST", "The page has stopped responding.") from None

    async def _click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        try:
            await self.surface.click(handle, point)
        except Stop as stop:
            field, self._typed_into = self._typed_into, None
            if stop.code == "COVERED" and field and field.document == handle.document:
                with suppress(Stop):  # so that the next attempt finds the way clear
                    await self.surface.press(field, "Escape")
            raise

    async def _set(self, node: Node, on: bool) -> None:
        """Leave a checkbox in a state. Some styled ones undo a click, and answer only to the keyboard."""
        if is_on(node.value or "") == on:
            return
        await self._click(handle_of(node))
        screen = await self.observe()
        self.outdated = True
        now = [n for page in screen.pages for n in page.controls if handle_of(n) == handle_of(node)]
        busy = self.requests or screen.dialog or screen.snapshot.loading or screen.snapshot.timers
        if now and now[0].value == node.value and not busy:
            await self.surface.press(handle_of(node), "Space")

    async def _text(self, template: str, node: Node, context: Context) -> str:
        values = {name: binding.text for name, binding in context.values.items()}
        for name in names_in(template):
            secret, _, digit = name.rpartition("_")
            if name in values:
                continue
            if name in self.site.profile.secrets:
                values[name] = await self._secret(name, node)
            elif secret in self.site.profile.secrets and digit.isdecimal():  # one box for each digit
                if digit == "1":
                    self._code = await self._secret(secret, node)
                self._check_origin(secret, node)
                values[name] = self._code[int(digit) - 1 : int(digit)]
            else:
                raise Stop("NO_VALUE", f"There is no input, output or secret named {name!r} to enter.")
        return fill(template, values.get)

    async def _secret(self, name: str, node: Node) -> str:
        self._check_origin(name, node)
        secrets = self.site.secrets
        if not secrets.is_code(name):
            return secrets.get(name)
        code = await secrets.code(name, partial(self.site.account.take_code, self.site.state_dir))
        self.redactor.add_secret(name, code)
        return code

    def _check_origin(self, name: str, node: Node) -> None:
        document = node.page.document
        origin = origin_of(document.url) or origin_of(document.base)
        if origin not in self.site.rules.secret_origins:
            raise Stop(
                "POLICY",
                f"The secret {name!r} is typed only into its own app, not at {origin or 'this page'}. If the "
                "app signs in there, add it to policy.sign_in_origins (--sign-in-origin when teaching).",
            )

    async def scroll(self, handle: Handle, way: Way, permit: Permit) -> None:
        self.begin(permit)
        async with self._responding():
            await self.surface.scroll(handle, way)

    async def blur(self) -> None:
        self.outdated = True
        async with self._responding():
            await self.surface.blur()

    async def answer(self, accept: bool, reply: str = "") -> None:
        """Close the native dialog. What follows still belongs to the action that opened it."""
        self.acted_at, self.outdated = monotonic(), True
        async with self._responding():
            await self.surface.answer(accept, reply)

    async def picture(self, labels: Labels | None = None) -> bytes | None:
        """The screen as last observed, with whatever evidence may not hold painted over."""
        if self.screen.dialog or self.outdated:
            return None  # what is private on it is not known

        def is_private(text: str) -> bool:
            return self.redactor.private(text) != text

        nodes = [n for n in self.screen.nodes if is_private(n.name) or is_private(n.value or "")]
        nodes += [n for n in self.screen.nodes if self._code and len(n.value or "") == 1]
        async with self._responding():
            return await self.surface.picture([handle_of(node) for node in nodes], labels)


def summary(request: Request) -> str:
    """A request for messages and logs, without its query or body."""
    parts = urlsplit(request.url)
    return f"{request.method} {origin_of(request.url)}{parts.path}"
