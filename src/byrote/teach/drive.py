"""A teaching session: someone else makes each decision, and the drive acts, watches and keeps the journal."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, get_args

from byrote.capability.bindings import as_text, bind
from byrote.capability.formats import Formats
from byrote.capability.profile import ScreenKind
from byrote.capability.schema import Output, OutputType, checked_name
from byrote.capability.steps import Effect, Verb
from byrote.capability.values import ValueType, read_value
from byrote.errors import Stop, UsageError
from byrote.evidence import RunLog
from byrote.guard.budget import Meter
from byrote.locate.grids import scroller_for
from byrote.locate.rows import contents
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.tree import Screen
from byrote.session.entries import same_element
from byrote.session.session import Session, Way, summary
from byrote.teach import reading
from byrote.teach.actor import Actor
from byrote.teach.describing import Describer
from byrote.teach.journal import Acted, Journal, Marked, Reading
from byrote.teach.naming import named
from byrote.teach.progress import Progress
from byrote.teach.referee import opening_permit
from byrote.teach.view import Refs, View, is_ref, labels_of, view_of

Action = Verb | Literal["key"]  # `key` is another name for `press`
_NEEDS_VALUE = {
    "fill": "text",
    "select": "option",
    "press": "key",
    "upload": "file",
    "navigate": "address",
    "wait": "text",
}


class Drive:
    def __init__(
        self, session: Session, journal: Journal, log: RunLog, meter: Meter, allow_writes: bool, trusted: bool
    ) -> None:
        self.session = session
        self.journal = journal
        self.log = log
        self.meter = meter
        self.progress = Progress()
        self.refs = Refs()
        self.takes_pictures = True
        self.takes_names = trusted  # in place of refs
        self.actor = Actor(session, journal, meter.budget.step_seconds, allow_writes, trusted)
        self.allow_writes = allow_writes

    @property
    def screen(self) -> Screen:
        return self.session.screen

    @property
    def formats(self) -> Formats:
        return self.actor.values.formats

    @property
    def learned(self) -> Formats:
        """The formats that the app's pages and the teacher's entries have shown."""
        return self.actor.values.learned

    async def restart(self, url: str | None = None) -> View:
        """Go to the first page, or to `url`. The steps so far are forgotten, but for the sign-in."""
        journal = self.journal
        if journal.has_results:
            raise UsageError(
                "BAD_ACTION", "Something has been read or written, so go on by the app's own links."
            )
        signed = Describer(journal, self.formats).sign_in_length()
        del journal.entries[signed:]
        self.actor.last = None
        await self.session.open(journal.context.fill_url(url or journal.url), opening_permit)
        await self.actor.settle()
        first = next(iter(self.session.requests), None)
        if first and first.error:
            if first.error == "tls":
                advice = "If a private authority signed it, give --network ca_file=FILE."
                raise Stop("TLS", f"{summary(first)} has a certificate that is not trusted. {advice}")
            advice = "Check that the app is up at that address."
            raise Stop("UNREACHABLE", f"{summary(first)} could not be reached. {advice}")
        if journal.first_screen is None:
            journal.first_screen, journal.opening = self.screen, self.session.requests
        return self._view()

    async def observe(self, find: str | None = None) -> View:
        await self.actor.refresh()
        return self._view(find)

    async def act(
        self,
        verb: Action,
        ref: str | None = None,
        value: str | None = None,
        *,
        effect: Effect | None = None,
        intent: str | None = None,
        optional: bool = False,
        key: Sequence[str] = (),
    ) -> View:
        """Act, and wait for the page to settle. `key` names the columns that pick the node's row.

        `ref` may be a name. Navigate and wait take no ref. Press and scroll may go without one.
        """
        verb = "press" if verb == "key" else verb
        ref, value = _checked(verb, ref, value)
        before = await self.actor.refresh()
        with self.progress.noting_errors():
            node = self._node(ref, verb, before) if ref else self._without_ref(verb, before)
            keyed = (n for n in before.nodes if n.attrs.get("@key") == value and verb == "press")
            if node.role == WHOLE_PAGE and (legend := next(keyed, None)):  # what it does outlasts which it is
                verb, node, value = "click", legend, None
            self.meter.spend(steps=1)
            actor, typed = self.actor, ""
            if before.dialog:
                await actor.answer(node, value, effect)
            elif verb == "wait":
                await actor.wait(value or "", intent)
            elif verb == "scroll" and scroller_for(node, value or "") and ref:
                await actor.scroll(node, value or "")
            else:
                entry = Acted(verb, _usable(node, verb), before, before, None, intent, optional, list(key))
                await actor.act(entry, value, effect)
                typed = f" {entry.value}" if entry.value else ""
        wrote = verb != "wait" and actor.last and actor.last[0].effect == "write"
        if wrote and not self.screen.dialog:
            self.log.event("write", step=self.progress.steps + 1, state="sent")
        self.progress.note((verb, node.role, node.name, value), before, self.screen)
        if not (verb in ("wait", "scroll") or "@size" in node.attrs):  # these change what nodes do not show
            actor.notes += self.progress.remarks()
        await self.log_step(f'{verb} {node.role} "{node.name}"{typed}', intent)
        return self._view()

    def _node(self, ref: str, use: str, screen: Screen) -> Node:
        if is_ref(ref.strip()) or not self.takes_names:
            return self.refs.node(ref, screen)
        name = self.journal.context.only(self.journal.inputs).fill(ref)
        return named(name, use, screen, lambda n: self.refs.of(n, screen), self.session.redactor.secrets)

    def _without_ref(self, verb: Verb, screen: Screen) -> Node:
        """A key goes to the field that was just filled. Otherwise it is the frame that loaded last."""
        if screen.dialog or not screen.pages:
            raise UsageError(
                "BAD_ACTION", "Answer the dialog first." if screen.dialog else "No page is open."
            )
        last = self.actor.last[0] if self.actor.last else None
        if verb == "press" and last and last.verb == "fill" and (field := same_element(last.node, screen)):
            return field
        return (screen.pages[0] if verb == "navigate" else screen.newest).whole

    async def picture(self) -> bytes | None:
        """A JPEG with a labelled box for each ref in view. None without a browser, or behind a dialog."""
        screen = await self.actor.refresh()
        return await self.session.picture(labels_of(screen, self.refs, self.session.redactor))

    async def read(
        self,
        name: str,
        ref: str,
        type: OutputType = "string",
        *,
        value: str | None = None,
        columns: Mapping[str, ValueType] = {},
        key: Sequence[str] = (),
        sensitive: bool = False,
        intent: str | None = None,
    ) -> tuple[object, str]:
        """Take an output: all of a text, or the `value` in it. Returns that, and how it will be found."""
        journal = self.journal
        if checked_name(name, "an output") in (*journal.inputs, *journal.secrets):
            raise UsageError("BAD_NAME", f"{name!r} names an input or secret. Give the output another name.")
        screen = await self.actor.refresh()
        output, node = Output(type=type), None
        found: object
        if type == "file" or ref == "download":
            if not self.session.surface.downloads:
                raise UsageError("BAD_READ", "No file has been downloaded. Click what fetches it first.")
            output, found = Output(type="file"), self.session.surface.downloads[-1].name
        elif type == "table":
            node = self._node(ref, "read", screen)
            node = await reading.with_every_column(node, self.actor.scroll, lambda: self.screen)
            screen = self.screen
            output = reading.table_output(reading.table_at(node), columns)
            found = reading.table_value(reading.table_at(node), output, self.formats)
        else:
            node = self._node(ref, "read", screen)
            found = read_value(type, reading.checked_part(reading.text_at(node, type), value), self.formats)
        output = output.model_copy(update={"sensitive": sensitive})
        entry = Reading(name, output, node, screen, found, value, intent, list(key))
        target = Describer(journal, self.formats).check(entry)
        journal.entries = [e for e in journal.entries if not (isinstance(e, Reading) and e.name == name)]
        journal.entries.append(entry)
        if output.type not in ("table", "file") and found != "":
            journal.context.values[name] = bind(output.type, as_text(found), self.formats)
        if sensitive:
            rows = reading.table_at(node).rows if node and type == "table" else []
            cells = (cell.name for row in rows for cell in row.cells if cell)
            for text in (node.text if node else "", value or "", as_text(found), *cells):
                self.session.redactor.add_sensitive(text)
        await self.log_step(f"read {name} from {target}", intent)
        return self.session.redactor.secrets(found) if isinstance(found, str) else found, target

    async def mark(self, kind: ScreenKind, ref: str) -> None:
        """Say that a node's text marks a known screen. The actions that clear a notice are its recovery."""
        screen = await self.actor.refresh()
        node = self._node(ref, "mark", screen)
        if screen.dialog or node.value is not None or not node.name:
            raise UsageError("BAD_ACTION", "Give the ref of text on the page that only this screen shows.")
        self.journal.entries.append(Marked(kind, node, screen))

    async def log_step(self, text: str, intent: str | None) -> None:
        self.log.event("step", number=len(self.journal.entries), text=text, intent=intent)
        if self.takes_pictures:
            with suppress(Stop):
                if picture := await self.session.picture():
                    self.log.picture(picture, text, (f"{n.name}\n{n.value or ''}" for n in self.screen.nodes))
        self.log.flush()

    def _view(self, find: str | None = None) -> View:
        notes, self.actor.notes = self.actor.notes, []
        for request, reason in dict.fromkeys((summary(r), why) for r, why in self.session.blocked):
            self.log.event("blocked", request=request, reason=reason)
            advice = " If the app needs it, start again with --allow-origin." * ("origin" in reason)
            notes.append(f"{request} was blocked: {reason}.{advice}")
        self.session.blocked.clear()
        if downloads := self.session.surface.downloads:
            notes.append(
                f'The file "{downloads[-1].name}" was downloaded. To keep it, read the ref "download".'
            )
        if self.screen.snapshot.fetching and not self.screen.dialog:
            notes.append("The page is still loading something. Observe again if it looks unfinished.")
        return view_of(self.screen, self.refs, self.session.redactor, find, notes[:8])


def _checked(verb: Verb, ref: str | None, value: str | None) -> tuple[str | None, str | None]:
    """The ref and the value. Where no ref is needed, a lone argument is the value."""
    if verb not in get_args(Verb):
        raise UsageError("BAD_ACTION", f"There is no action {verb!r}. Use: {', '.join(get_args(Verb))}.")
    if verb in ("navigate", "wait") or (verb in ("press", "scroll") and not (value or is_ref(ref or ""))):
        ref, value = None, value or ref
    elif not ref and verb not in ("press", "scroll"):
        raise UsageError("BAD_ACTION", f"{verb} needs a ref, such as e12.")
    if value is None and verb in _NEEDS_VALUE:
        raise UsageError("BAD_ACTION", f"{verb} needs a value: the {_NEEDS_VALUE[verb]}.")
    if verb == "scroll" and (value := value or "down") not in get_args(Way):
        raise UsageError("BAD_ACTION", "Scroll up, down, left or right.")
    return ref, value


def _usable(node: Node, verb: str) -> Node:
    """A cell stands for the one control in it."""
    if verb == "scroll":
        return node.page.whole
    inside = [n for n in contents(node)[1:] if n in n.page.controls] if node is node.cell else []
    return inside[0] if len(inside) == 1 and verb != "hover" else node
