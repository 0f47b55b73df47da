"""Put what a person does into a drive's journal, as the entries that any teacher would have made."""

import re

from byrote.capability.steps import Effect
from byrote.errors import Stop
from byrote.locate.rows import contents
from byrote.locate.template import Binding, hole, names_in
from byrote.screen.messages import asks_for_code
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.session.session import handle_of
from byrote.surfaces.live import Gesture, Live
from byrote.surfaces.seam import Handle
from byrote.teach.drive import Action, Drive
from byrote.teach.journal import Acted, Entry
from byrote.teach.referee import Referee

_HIDDEN = re.compile(r"\{hidden_\d+\}")
_DEEDS = {
    "click": "clicked {node}",
    "hover": "pointed at {node}",
    "fill": "typed {value} into {node}",
    "select": "chose {value} in {node}",
    "check": "set {node} to {value}",
    "press": "pressed {value} in {node}",
    "upload": "attached {value} to {node}",
    "navigate": "went to {value}",
    "scroll": "scrolled {value}",
    "wait": "waited for {value}",
}


def is_hidden(entry: Entry) -> bool:
    """Whether it typed something private that is none of the task's secrets, and so cannot be repeated."""
    return isinstance(entry, Acted) and bool(_HIDDEN.search(entry.value or ""))


def deed_text(entry: Acted) -> str:
    node = entry.node
    value = "***" if is_hidden(entry) else entry.value if names_in(entry.value or "") else f'"{entry.value}"'
    place = node.section or node.page.document.title
    deed = _DEEDS[entry.verb].format(node=f'"{node.name}"', value=value)
    return deed + (f' in "{place}"' if place and place != node.name else "")


class Capture:
    def __init__(self, drive: Drive, live: Live, keeps_passwords: bool) -> None:
        """Unless it `keeps_passwords`, as a recording must, one that is no known secret is just hidden."""
        self._drive = drive
        self._live = live
        self._keeps_passwords = keeps_passwords
        self._typing: tuple[Acted, Gesture] | None = None
        self._typed = ""
        self._settled = drive.screen  # as the last action left it, before the pointer opened any menu

    def node_for(self, gesture: Gesture) -> Node | None:
        """What the person meant: the nearest control, or else the text under the pointer."""
        path = self._live.handles(gesture, gesture.path)
        nodes = _at(path, self._drive.screen)
        if gesture.kind != "point" and (control := next(filter(_is_control, nodes), None)):
            return control
        named = [node for node in nodes if gesture.value and gesture.value in node.name]
        node = next(iter(named or [node for node in nodes if handle_of(node) == path[0]]), None)
        if node and gesture.kind == "click" and (node.tag == "body" or any(map(_is_control, contents(node)))):
            return None  # the blank beside a control is not the control
        return node

    async def act(self, verb: Action, ref: str, value: str | None, effect: Effect | None) -> Acted | None:
        drive = self._drive
        node, known = drive.refs.node(ref, drive.screen), set(drive.journal.entries)
        if verb == "fill" and value and not drive.screen.dialog and not self._is_placeholder(value):
            value = self._concealed(node, value)
        try:
            await drive.act(verb, ref, value, effect=effect)
        finally:
            self._settled = drive.screen
        entry = drive.actor.last[0] if drive.actor.last else None
        return entry if entry not in known else None

    def note_hover(self, gesture: Gesture, node: Node) -> None:
        """If the pointer opened the menu that holds this node, replay must point there too."""
        before, drive = self._settled, self._drive
        if not _at([handle_of(node)], before):
            passed = _at(self._live.handles(gesture, [*gesture.path, *reversed(gesture.trail)]), before)
            if opener := next(
                (n for n in passed if "@hover" in n.attrs), next(filter(_is_control, passed), None)
            ):
                drive.journal.entries.append(Acted("hover", opener, before, drive.screen))

    async def begin_typing(self, gesture: Gesture, node: Node) -> None:
        drive, session = self._drive, self._drive.session
        try:
            session.site.rules.check_action("fill", node)
        except Stop:
            await self._live.admit(handle_of(node), allowed=False)
            raise
        entry = Acted("fill", node, drive.screen, drive.screen)
        signing_in = drive.actor.signs_in or node.is_password or asks_for_code(node)
        referee = Referee(entry, None, drive.actor.allow_writes, True, signing_in)
        session.begin(referee)
        entry.requests, drive.actor.last, self._typing = session.requests, (entry, referee), (entry, gesture)
        self._typed = await self._live.admit(handle_of(node), allowed=True) or node.value or ""

    def typed(self, gesture: Gesture) -> None:
        """Kept at once, since the page may be gone by the time the entry is closed."""
        if self._typing and (self._typing[1].document, self._typing[1].path[0]) == (
            gesture.document,
            gesture.path[0],
        ):
            self._typed = gesture.value

    async def end_typing(self, moved_on: bool) -> Acted | None:
        """Close the entry that is being typed. Unless they have `moved_on`, the focus is still in it."""
        if self._typing is None:
            return None
        (entry, _), self._typing, drive = self._typing, None, self._drive
        await self._live.admit(handle_of(entry.node), allowed=False)
        drive.actor.values.enter(entry, self._concealed(entry.node, self._typed))
        drive.journal.entries.append(entry)
        await drive.actor.settle()
        if not (moved_on or drive.screen.dialog):
            await drive.actor.leave_field(entry)
        drive.actor.conclude()
        self._settled = drive.screen
        return entry

    def _is_placeholder(self, text: str) -> bool:
        journal = self._drive.journal
        return text in map(hole, (*journal.context.values, *journal.secrets))

    def _concealed(self, field: Node, text: str) -> str:
        """A password or code that the task does not know goes no further than its field."""
        journal, session = self._drive.journal, self._drive.session
        known = [*map(session.site.secrets.get, journal.secrets), *journal.examples.values()]
        private = field.is_password or asks_for_code(field) or self._drive.actor.signs_in
        if not text or text in known or not private:
            return text
        name = f"hidden_{len(journal.context.values)}"
        if len(text) > 1:  # masking one digit would garble every text
            session.redactor.add_secret(name, text, password=field.is_password)
        if field.is_password and self._keeps_passwords and not asks_for_code(field):
            return text  # the drive refuses it, and says how to give it as a secret
        journal.context.values[name] = Binding.of(text)
        return hole(name)

    def forget_hidden(self) -> None:
        """Drop each page on which a code was typed. A person must pass it on every run."""
        entries = self._drive.journal.entries
        pages = {entry.node.page.document.id for entry in entries if entry.node and is_hidden(entry)}
        entries[:] = [e for e in entries if not (isinstance(e, Acted) and e.node.page.document.id in pages)]
        values = self._drive.journal.context.values
        for name in [name for name in values if _HIDDEN.match(hole(name))]:
            del values[name]


def _at(handles: list[Handle], screen: Screen) -> list[Node]:
    """The nodes of these elements, in the same order."""
    order = {handle: place for place, handle in reversed(list(enumerate(handles)))}
    return sorted((n for n in screen.nodes if handle_of(n) in order), key=lambda n: order[handle_of(n)])


def _is_control(node: Node) -> bool:
    return node.clickable or node.value is not None or node in node.page.controls
