"""One window: calls into its page script, and the documents last seen in it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from byrote.errors import Stop
from byrote.screen.raw import ATTRIBUTES, BLOCK_TAGS, Document
from byrote.surfaces.browser.devtools import Json, Session
from byrote.surfaces.browser.frames import Frames

AGENT = "__byrote"
REPORT = "__byroteReport"


@cache
def page_script() -> str:
    parts = "".join(
        (files(__package__) / f"{name}.js").read_text()
        for name in ("watch", "collect", "aim", "label", "enter", "person")
    )
    constants = json.dumps([AGENT, REPORT, ATTRIBUTES, sorted(BLOCK_TAGS)])
    body = f"'use strict'; if (window[AGENT]) return;\n{parts}"
    return f"((AGENT, REPORT, ATTRIBUTES, BLOCK_TAGS) => {{ {body} }})(...{constants})"


@dataclass(frozen=True, slots=True)
class Realm:
    """Frames that one script can reach: the top document's, or those under a frame of another origin."""

    context: int | None = None
    owner: "tuple[Realm, str, int] | None" = None  # the realm, document and handle of the frame element


@dataclass(frozen=True, slots=True)
class Seen:
    document: Document
    token: str  # the page script's name for the document
    revision: int
    charset: str
    realm: Realm


class Window:
    def __init__(self, session: Session, target: str, ids: Iterator[int], moved: Callable[[], None]) -> None:
        self.session = session
        self.frames = Frames(session, target, moved)
        self.seen: dict[str, Seen] = {}
        self._ids = ids
        self._contexts: dict[str, int] = {}  # by frame
        session.listen({"Runtime.executionContextCreated": self._context_created})

    @property
    def documents(self) -> tuple[Document, ...]:
        return tuple(seen.document for seen in self.seen.values())

    async def call(self, realm: Realm, name: str, *arguments: object) -> Any:
        """Run one of the page script's functions."""
        return json.loads((await self._evaluate(realm, name, arguments))["value"])

    def tell(self, realm: Realm, name: str) -> None:
        self.session.tell("Runtime.evaluate", **_invocation(realm, name, ()))

    async def read(self, since: int) -> bool:
        """Bring `seen` up to date. True if timers that began at `since` or later are pending."""
        known = {token: seen.revision for token, seen in self.seen.items()}
        found: dict[str, Seen] = {}
        timers = False
        realms = [(Realm(), "")]
        for realm, path in realms:
            reply = await self.call(realm, "snapshot", path, known, since)
            timers |= reply["timers"]
            for facts in reply["documents"]:
                found[facts["token"]] = self._updated(facts, realm)
            for token, handle, inner_path in reply["foreign"]:
                if context := await self._context_inside(realm, token, handle):
                    realms.append((Realm(context, (realm, token, handle)), inner_path))
        self.seen = found
        return timers

    def _updated(self, facts: Json, realm: Realm) -> Seen:
        before = self.seen.get(facts["token"])
        if before and "content" not in facts:
            return before
        charset, *content = facts["content"]
        document = Document(before.document.id if before else next(self._ids), *content)
        return Seen(document, facts["token"], facts["revision"], charset, realm)

    async def _evaluate(self, realm: Realm, name: str, arguments: tuple[object, ...]) -> Json:
        reply = await self.session.ask("Runtime.evaluate", **_invocation(realm, name, arguments))
        if "exceptionDetails" in reply:
            cause = reply["result"].get("description", "").partition("\n")[0]
            raise Stop("UNSUPPORTED", f"This page cannot be driven ({cause}). Please report it.")
        result: Json = reply["result"]
        return result

    async def _context_inside(self, realm: Realm, token: str, handle: int) -> int | None:
        element = (await self._evaluate(realm, "element", (token, handle))).get("objectId")
        described = await self.session.ask("DOM.describeNode", objectId=element)
        self.session.tell("Runtime.releaseObject", objectId=element)
        return self._contexts.get(described["node"].get("frameId"))

    def _context_created(self, event: Json) -> None:
        about = event["context"].get("auxData", {})
        if about.get("isDefault"):
            self._contexts = {frame: id_ for frame, id_ in self._contexts.items() if frame in self.frames.ids}
            self._contexts[about["frameId"]] = event["context"]["id"]


def _invocation(realm: Realm, name: str, arguments: tuple[object, ...]) -> Json:
    command = {"expression": f"{AGENT}.{name}({json.dumps(arguments)[1:-1]})", "awaitPromise": True}
    return command if realm.context is None else command | {"contextId": realm.context}
