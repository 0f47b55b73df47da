"""A teaching session: someone else makes each decision, and the drive acts, watches and keeps the journal."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, cast, get_args

from byrote.capability.bindings import as_text, bind, layered
from byrote.capability.dates import date_pattern
from byrote.capability.formats import Formats
from byrote.capability.profile import ScreenKind
from byrote.capability.schema import Output, OutputType, checked_name
from byrote.capability.steps import Effect, Verb
from byrote.capability.values import ValueType, learn_formats, read_value
from byrote.errors import Stop, UsageError
from byrote.evidence import RunLog
from byrote.guard.budget import Meter
from byrote.guard.effects import Judgement
from byrote.locate.rows import contents
from byrote.locate.template import names_in
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.tree import ACCEPT, REPLY, Screen
from byrote.session.entries import holds_entry, is_on
from byrote.session.session import Session, Way, handle_of, summary
from byrote.session.watch import Watch
from byrote.surfaces.seam import Handle
from byrote.teach import reading
from byrote.teach.describing import Describer
from byrote.teach.entering import check_suits, choice_for, template_for
from byrote.teach.journal import Acted, Journal, Marked, Reading
from byrote.teach.progress import Progress
from byrote.teach.referee import Referee, opening_permit
from byrote.teach.view import Refs, View, view_of

Action = Verb | Literal["scroll"]
_PATIENCE = 4.0  # seconds; a teacher would rather wait than see half a page
_NEEDS_VALUE = {"fill": "text", "select": "option", "press": "key", "upload": "file"}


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
        self.allow_writes = allow_writes
        self.learned = Formats()
        self.takes_pictures = True
        self._trusted = trusted
        self._last: tuple[Acted, Referee] | None = None
        self._reply: str | None = None
        self._notes: list[str] = []
        site = session.site
        self._secrets = {name: site.secrets.get(name) for name in journal.secrets}

    @property
    def screen(self) -> Screen:
        return self.session.screen

    @property
    def formats(self) -> Formats:
        site = self.session.site
        return layered(site.tenant.formats, site.profile.formats, self.learned)

    async def restart(self) -> View:
        """Go to the first page. The steps so far are forgotten, but for the sign-in if that still holds."""
        journal = self.journal
        if journal.has_results:
            raise UsageError(
                "BAD_ACTION", "Something has been read or written, so go on by the app's own links."
            )
        signed = Describer(journal, self.formats).sign_in_length()
        del journal.entries[signed:]
        self._last = None
        await self.session.open(journal.context.fill_url(journal.url), opening_permit)
        await self._settle()
        first = next(iter(self.session.requests), None)
        if first and first.error:
            cause = (
                "has a certificate that is not trusted" if first.error == "tls" else "could not be reached"
            )
            raise Stop("TLS" if first.error == "tls" else "UNREACHABLE", f"{summary(first)} {cause}.")
        if journal.first_screen is None:
            journal.first_screen, journal.opening = self.screen, self.session.requests
        return self._view()

    async def observe(self, find: str | None = None) -> View:
        await self._refresh()
        return self._view(find)

    async def act(
        self,
        verb: Action,
        ref: str,
        value: str | None = None,
        *,
        effect: Effect | None = None,
        intent: str | None = None,
        optional: bool = False,
        key: Sequence[str] = (),
    ) -> View:
        """Act on a node and wait for the page to settle. `key` names the columns that pick its row."""
        if verb not in (*get_args(Verb), "scroll"):
            raise UsageError(
                "BAD_ACTION", f"There is no action {verb!r}. Use: {', '.join(get_args(Verb))}, scroll."
            )
        if value is None and verb in _NEEDS_VALUE:
            raise UsageError("BAD_ACTION", f"{verb} needs a value: the {_NEEDS_VALUE[verb]}.")
        before = await self._refresh()
        node = self.refs.node(ref, before)
        self.meter.spend(steps=1)
        if before.dialog:
            await self._answer(node, value, effect)
        elif verb == "scroll":
            await self._scroll(node, value or "down")
        else:
            await self._act(
                Acted(verb, _usable(node, verb), before, before, None, intent, optional, list(key)),
                value,
                effect,
            )
        self.progress.note((verb, node.role, node.name, value), before, self.screen)
        self._notes += self.progress.remarks()
        typed = f" {self._last[0].value}" if self._last and self._last[0].value and not before.dialog else ""
        await self._log_step(f'{verb} {node.role} "{node.name}"{typed}', intent)
        return self._view()

    async def _act(self, entry: Acted, value: str | None, effect: Effect | None) -> None:
        node, context = entry.node, self.journal.context
        if entry.verb == "click" and node.role in TOGGLE_ROLES:  # the end state is what was meant
            entry.verb, value = (
                "check",
                "true" if node.role == "radio" or not is_on(node.value or "") else "false",
            )
        check_suits(entry.verb, node)
        sent = self._enter(entry, value)
        Describer(self.journal, self.formats).check(entry)
        referee = Referee(entry, effect, self.allow_writes, self._trusted, self._signing_in(entry))
        await self.session.act(entry.verb, node, sent, context, referee)
        entry.requests = self.session.requests
        self.journal.entries.append(entry)
        self._last = entry, referee
        await self._settle()
        if entry.verb == "fill" and not self.screen.dialog:
            entry.keep_focus = not self.screen.texts <= entry.screen.texts
            if not entry.keep_focus:
                await self.session.blur()
                await self._settle()
            now = next(
                (n for n in self.screen.nodes if n.value is not None and handle_of(n) == handle_of(node)),
                None,
            )
            if now and not holds_entry("fill", entry.value or "", now, context):
                self._notes.append(f'The field now holds "{now.value}", which is not what was typed.')
        self._conclude()

    def _enter(self, entry: Acted, value: str | None) -> str:
        """Set the entry's template, and return what the session is to enter."""
        journal = self.journal
        if entry.verb in ("click", "hover"):
            return ""
        if entry.verb == "press":
            entry.value = value
            return value or ""
        self._learn_date_spelling(value or "")
        entry.value = template_for("true" if value is None else value, journal.context, self._secrets)
        names = names_in(entry.value)
        if entry.verb == "check" and not any(
            journal.inputs[n].type == "boolean" for n in names if n in journal.inputs
        ):
            entry.value = "true" if is_on(value or "true") else "false"
        elif entry.verb == "select":
            option, entry.value = choice_for(entry.value, entry.node, journal.context)
            return option
        elif entry.verb == "upload":
            if len(names) != 1 or names[0] not in journal.inputs:
                raise UsageError(
                    "BAD_ACTION",
                    "The file must be an input. Start with --param NAME:file=PATH, then upload {NAME}.",
                )
            journal.inputs[names[0]] = journal.inputs[names[0]].model_copy(update={"type": "file"})
            self._rebind()
        elif entry.node.is_password and entry.value and not names:
            raise UsageError(
                "BAD_ACTION",
                "A password is never stored in a capability. Set BYROTE_SECRET_PASSWORD, start with "
                "--secret password, and fill {password}.",
            )
        elif entry.node.is_password:
            for name in set(names) & journal.inputs.keys():
                journal.inputs[name] = journal.inputs[name].model_copy(update={"sensitive": True})
                self.session.redactor.add_secret(name, journal.examples[name])
        return entry.value

    def _learn_date_spelling(self, typed: str) -> None:
        dates = (self.journal.examples[n] for n, spec in self.journal.inputs.items() if spec.type == "date")
        if pattern := next(filter(None, (date_pattern(date, typed) for date in dates)), None):
            self.learned = self.learned.model_copy(update={"date": pattern})
            self._rebind()

    def _rebind(self) -> None:
        journal = self.journal
        for name, example in journal.examples.items():
            journal.context.values[name] = bind(journal.inputs[name].type, example, self.formats)

    def _signing_in(self, entry: Acted) -> bool:
        """Whether a secret has been typed on this page, before the task proper began."""
        acted = [e for e in (*self.journal.entries, entry) if isinstance(e, Acted)]
        here = [e for e in acted if e.node.page.document.id == entry.node.page.document.id]
        typed = [i for i, e in enumerate(here) if self.journal.uses_secret(e)]
        return (
            bool(typed)
            and not self.journal.has_results
            and not any(e.requests and e.verb != "fill" for e in here[typed[-1] + 1 : -1])
        )

    async def _answer(self, node: Node, value: str | None, effect: Effect | None) -> None:
        dialog = self.screen.dialog
        assert dialog is not None
        if node.handle == REPLY:
            self._reply = template_for(value or "", self.journal.context, {})
            return
        if node.role != "button":
            raise UsageError("BAD_ACTION", "Click the dialog's OK or Cancel.")
        accept = node.handle == ACCEPT
        if self._last:
            entry, referee = self._last
            if accept and dialog.kind == "confirm" and not entry.writes:
                referee.foresee(Judgement("the app asks to confirm it"), effect)
            entry.dialogs.append((dialog, accept or dialog.kind == "alert", self._reply))
        await self.session.answer(accept, self.journal.context.fill(self._reply or ""))
        self._reply = None
        await self._settle()
        self._conclude()

    async def _scroll(self, node: Node, way: str) -> None:
        scroller = node.row.table.scroller if node.row else None
        if scroller is None or way not in get_args(Way):
            raise UsageError("BAD_ACTION", "Give a cell of a grid that scrolls, and up, down, left or right.")
        self._last = None
        await self.session.scroll(
            Handle(node.page.document.id, scroller.handle), cast(Way, way), opening_permit
        )
        await self._settle()

    def _conclude(self) -> None:
        if self._last is None or self.screen.dialog:
            return
        entry, referee = self._last
        entry.after = self.screen
        referee.conclude()
        declined = any(not accepted for _, accepted, _ in entry.dialogs) and not entry.requests
        acted = entry.verb in ("click", "press") and not entry.navigated
        blocked = next(((r, why) for r, why in self.session.blocked if r.navigation and acted), None)
        if declined or (acted and referee.refusal) or (blocked and not entry.requests):
            self.journal.entries.remove(entry)
            self._last = None
            self.session.begin(opening_permit)
            if referee.refusal:
                raise referee.refused(referee.refusal)
            if blocked:
                raise Stop("POLICY", f"{summary(blocked[0])} was blocked: {blocked[1]}.")
        elif entry.effect == "write":
            self._notes.append(f"That was recorded as a write: {referee.reason}.")
            self.log.event("write", step=self.progress.steps + 1, state="sent")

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
        screen = await self._refresh()
        output, node = Output(type=type), None
        found: object
        if type == "file" or ref == "download":
            if not self.session.surface.downloads:
                raise UsageError("BAD_READ", "No file has been downloaded. Click what fetches it first.")
            output, found = Output(type="file"), self.session.surface.downloads[-1].name
        elif type == "table":
            node = self.refs.node(ref, screen)
            output = reading.table_output(reading.table_at(node), columns)
            found = reading.table_value(reading.table_at(node), output, self.formats)
        else:
            node = self.refs.node(ref, screen)
            found = read_value(type, reading.checked_part(reading.text_at(node), value), self.formats)
        output = output.model_copy(update={"sensitive": sensitive})
        entry = Reading(name, output, node, screen, found, value, intent, list(key))
        target = Describer(journal, self.formats).check(entry)
        journal.entries = [e for e in journal.entries if not (isinstance(e, Reading) and e.name == name)]
        journal.entries.append(entry)
        if output.type not in ("table", "file") and found != "":
            journal.context.values[name] = bind(output.type, as_text(found), self.formats)
        if sensitive:
            self.session.redactor.add_sensitive(node.text if node else "")
        await self._log_step(f"read {name} from {target}", intent)
        return self.session.redactor.secrets(found) if isinstance(found, str) else found, target

    async def mark(self, kind: ScreenKind, ref: str) -> None:
        """Say that a node's text marks a known screen. The actions that clear a notice are its recovery."""
        screen = await self._refresh()
        node = self.refs.node(ref, screen)
        if screen.dialog or node.value is not None or not node.name:
            raise UsageError("BAD_ACTION", "Give the ref of text on the page that only this screen shows.")
        self.journal.entries.append(Marked(kind, node, screen))

    async def _refresh(self) -> Screen:
        self.session.outdated = True
        screen = await Watch(self.session, self.meter.budget.step_seconds).look()
        entry = self._last[0] if self._last else None
        # A write's confirmation may fade, so the screen that first followed it is the one to keep.
        if entry and not screen.dialog and not (entry.writes and entry.after.content != entry.screen.content):
            entry.after = screen
        return screen

    async def _settle(self) -> None:
        watch = Watch(self.session, self.meter.budget.step_seconds, _PATIENCE)
        screen = await watch.look()
        entry = self._last[0] if self._last else None
        while not (screen.dialog or watch.expired):
            writing = entry and any(not request.done for request in entry.writes)
            if watch.quiet and not writing and not (watch.looks_busy and not watch.out_of_patience):
                break
            screen = await watch.look()
        if entry and not screen.dialog:
            restless = screen.snapshot.fetching
            entry.pace = "restless" if restless else "late" if screen.snapshot.late else entry.pace
        learned = learn_formats((node.text for node in screen.nodes[:5000]), self.learned)
        if learned != self.learned:
            self.learned = learned
            self._rebind()

    async def _log_step(self, text: str, intent: str | None) -> None:
        self.log.event("step", number=len(self.journal.entries), text=text, intent=intent)
        if self.takes_pictures:
            with suppress(Stop):
                if picture := await self.session.picture():
                    self.log.picture(picture, text)
        self.log.flush()

    def _view(self, find: str | None = None) -> View:
        notes, self._notes = self._notes, []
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


def _usable(node: Node, verb: str) -> Node:
    """A cell stands for the one control in it."""
    inside = [n for n in contents(node)[1:] if n in n.page.controls] if node is node.cell else []
    return inside[0] if len(inside) == 1 and verb != "hover" else node
