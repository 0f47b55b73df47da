"""Perform a teacher's action, wait for the page to settle, and put what happened in the journal."""

from time import monotonic
from typing import cast

from byrote.capability.steps import Effect
from byrote.errors import Stop, UsageError
from byrote.guard.effects import Judgement, control_writes
from byrote.locate.calendar import calendars
from byrote.locate.grids import scroller_for, widen
from byrote.locate.template import loosen
from byrote.replay.checkpoint import shows
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.points import point_in
from byrote.screen.tree import ACCEPT, REPLY, Screen
from byrote.screen.words import has_letter, says
from byrote.session.entries import holds_entry, is_on, same_element, with_date_format
from byrote.session.picker import operate
from byrote.session.session import Session, Way, summary
from byrote.session.watch import Watch
from byrote.surfaces.seam import Handle
from byrote.teach.describing import Describer
from byrote.teach.entering import check_suits, template_for
from byrote.teach.journal import Acted, Journal
from byrote.teach.navigating import address_template, links_to
from byrote.teach.picking import picked_date, works_a_calendar
from byrote.teach.referee import Referee, opening_permit
from byrote.teach.values import Values

_PATIENCE = 4.0  # seconds; a teacher would rather wait than see half a page
_WHO = frozenset("user username userid login logon email mail operator company tenant domain".split())
_TO_CLEAR = 2.0  # seconds for whatever covers a control to fade


class Actor:
    def __init__(
        self, session: Session, journal: Journal, step_seconds: float, allow_writes: bool, trusted: bool
    ) -> None:
        self.values = Values(journal, session)
        self.notes: list[str] = []  # for the teacher, on what has happened since it last looked
        self.last: tuple[Acted, Referee] | None = None  # the action whose results may still be arriving
        self._session = session
        self._journal = journal
        self._step_seconds = step_seconds
        self.allow_writes = allow_writes
        self.describes = True  # refuse at once what replay could not find again
        self.signs_in = False  # every action is a part of the sign-in
        self._trusted = trusted
        self._reply: str | None = None

    async def act(self, entry: Acted, value: str | None, effect: Effect | None) -> None:
        node = entry.node
        if entry.verb == "click" and node.role in TOGGLE_ROLES:  # the end state is what was meant
            entry.verb, value = "check", str(node.role == "radio" or not is_on(node.text)).lower()
        check_suits(entry.verb, node)
        sent = self._sent(entry, value)
        entry.in_calendar = works_a_calendar(entry)
        if self.describes and not entry.in_calendar:
            target = Describer(self._journal, self.values.formats).check(entry)
            if node.row or "{" in target:
                self.notes.append(f"Replay will use {target}.")
        referee = Referee(
            entry, effect, self.allow_writes, self._trusted, self.signs_in or self._signing_in(entry)
        )
        if entry.verb == "navigate":
            self._judge_as_a_link(self._session.address_for(sent, self._journal.context), referee, effect)
        await self._operate(entry, sent, referee)
        entry.requests = self._session.requests
        self._journal.entries.append(entry)
        self.last = entry, referee
        await self.settle()
        if entry.verb == "fill" and not self._session.screen.dialog:
            await self.leave_field(entry)
        self.conclude()

    def _sent(self, entry: Acted, value: str | None) -> str:
        """Set the entry's value, and return what the session is to be given."""
        if entry.verb == "navigate":
            self._session.site.require_addresses()
            describer = Describer(self._journal, self.values.formats)
            chosen = describer.first_use < len(describer.route)
            entry.value = address_template(value or "", entry.screen.url, self._journal.context, chosen)
        elif entry.verb == "scroll":
            entry.value = value
        elif entry.verb == "click" and value and ("@size" in entry.node.attrs or "," in value):
            entry.value = point_in(entry.node, value)
        else:
            return self.values.enter(entry, value)
        return entry.value or ""

    def _judge_as_a_link(self, url: str, referee: Referee, effect: Effect | None) -> None:
        """Typing a link's address is no way round what its wording, or an earlier write, gives away."""
        written = (r for e in self._journal.entries if isinstance(e, Acted) for r in e.writes)
        if any(request.method == "GET" and request.url == url for request in written):
            raise Stop("WRITE_REFUSED", "That address would repeat a write. Use the app's own links.")
        for screen in (*self._journal.screens, self._session.screen):
            for link in links_to(url, screen):
                self._session.site.rules.check_action("navigate", link)
                referee.foresee(control_writes(link), effect)

    async def wait(self, text: str, intent: str | None) -> None:
        """Until the screen shows a text. That becomes a checkpoint, and the time it took is not kept."""
        context, mask = self._journal.context, self._session.redactor.secrets
        template = loosen(template_for(text, context, {}), lambda _: False)
        if not has_letter(template):
            raise UsageError("BAD_ACTION", "Wait for words that the page shows for any record.")
        watch = Watch(self._session, self._step_seconds)
        # Matched after masking, or a secret could be guessed a letter at a time.
        while not shows(template, (mask(node.name) for node in (await watch.look()).nodes), context):
            if watch.expired or self._session.screen.dialog:
                cause = (
                    "A dialog opened first" if self._session.screen.dialog else f"{watch.seconds:g} s passed"
                )
                raise Stop("TIMEOUT", f'The screen does not show "{text}". {cause}. Observe it.')
        screen = await self.refresh()
        self._journal.entries.append(Acted("wait", screen.pages[0].whole, screen, screen, template, intent))

    async def _operate(self, entry: Acted, sent: str, referee: Referee) -> None:
        context = with_date_format(sent, entry.date_format, self._journal.context)
        deadline = monotonic() + _TO_CLEAR
        while True:
            try:
                return await operate(self._session, entry.verb, entry.node, sent, context, referee)
            except Stop as stop:
                if stop.code not in ("COVERED", "FOCUS_LOST") or monotonic() > deadline:
                    raise
                await self._session.surface.changed(0.1)

    async def leave_field(self, entry: Acted) -> None:
        """Blur it, so that the app formats what was typed, unless that would close its suggestions."""
        session = self._session
        suggests = not session.screen.texts <= entry.screen.texts
        entry.keep_focus = suggests and len(calendars(session.screen)) <= len(calendars(entry.screen))
        if not entry.keep_focus:
            await session.blur()
            await self.settle()
        if now := same_element(entry.node, session.screen):
            if "readonly" in now.attrs:
                self.values.learn_date(now.text)
            context = with_date_format(entry.value or "", entry.date_format, self._journal.context)
            if not holds_entry("fill", entry.value or "", now, context):
                self.notes.append(f'The field now holds "{now.value}", which is not what was typed.')

    def _signing_in(self, entry: Acted) -> bool:
        """Whether a secret has been typed on this page, before the task proper began."""
        journal = self._journal
        acted = [e for e in (*journal.entries, entry) if isinstance(e, Acted)]
        here = [e for e in acted if e.node.page.document.id == entry.node.page.document.id]
        typed = [i for i, e in enumerate(here) if journal.uses_secret(e)]
        if journal.secrets and not journal.has_results and not any(map(journal.uses_secret, acted)):
            filled = [e.node for e in here if e.verb == "fill"]  # the first of two sign-in pages
            return bool(filled) and all(says(f"{n.name} {n.attrs.get('name', '')}", _WHO) for n in filled)
        if not typed or journal.has_results:
            return False
        return not any(e.requests and e.verb != "fill" for e in here[typed[-1] + 1 : -1])

    async def answer(self, node: Node, value: str | None, effect: Effect | None) -> None:
        """Act on a node of the native dialog that is open."""
        dialog, context = self._session.screen.dialog, self._journal.context
        assert dialog is not None
        if node.handle == REPLY:
            self._reply = template_for(value or "", context, {})
            return
        if node.role != "button":
            raise UsageError("BAD_ACTION", "Click the dialog's OK or Cancel.")
        accept = node.handle == ACCEPT
        if self.last:
            entry, referee = self.last
            if accept and dialog.kind == "confirm" and not entry.writes:
                referee.foresee(Judgement("the app asks to confirm it"), effect)
            entry.dialogs.append((dialog, accept or dialog.kind == "alert", self._reply))
        await self._session.answer(accept, context.fill(self._reply or ""))
        self._reply = None
        await self.settle()
        self.conclude()

    async def scroll(self, node: Node, way: str) -> None:
        """Move the grid or list around a node. That is no step, since replay searches them by itself."""
        scroller, before = scroller_for(node, way), self._session.screen
        if scroller is None:
            raise UsageError("BAD_ACTION", f"Nothing around that ref scrolls {way}.")
        self.last = None
        handle = Handle(node.page.document.id, scroller.handle)
        await self._session.scroll(handle, cast(Way, way), opening_permit)
        await self.settle()
        if way in ("left", "right"):
            widen(self._session.screen, before)

    def conclude(self) -> None:
        """Close the last entry, or take it back if it was declined or held back."""
        session = self._session
        if self.last is None or session.screen.dialog:
            return
        entry, referee = self.last
        entry.after = session.screen
        referee.conclude()
        declined = any(not accepted for _, accepted, _ in entry.dialogs) and not entry.requests
        stayed = entry.verb in ("click", "press", "navigate") and not entry.navigated
        blocked = next(((r, why) for r, why in session.blocked if r.navigation and stayed), None)
        if declined or (stayed and referee.refusal) or (blocked and not entry.requests):
            self._journal.entries.remove(entry)
            self.last = None
            session.begin(opening_permit)
            if referee.refusal:
                raise referee.refused(referee.refusal)
            if blocked:
                raise Stop("POLICY", f"{summary(blocked[0])} was blocked: {blocked[1]}.")
        elif entry.effect == "write":
            self.notes.append(f"That was recorded as a write: {referee.reason}.")
            if any(request.error or request.status >= 400 for request in entry.writes):
                self.notes.append(
                    "The app did not accept it, or did not answer. Look at the record before saving."
                )
        elif picked := picked_date(self._journal.entries):
            self._as_one_fill(entry, *picked)

    def _as_one_fill(self, entry: Acted, start: int, field: Node, text: str) -> None:
        entries = self._journal.entries
        entry.verb, entry.node, entry.screen, entry.in_calendar = "fill", field, entries[start].screen, False
        self.values.enter(entry, text)
        entries[start:] = [entry]
        self.notes.append(f'Replay will set "{field.name}" to {entry.value}.')

    async def refresh(self) -> Screen:
        self._session.outdated = True
        screen = await Watch(self._session, self._step_seconds).look()
        if self.last and not screen.dialog:
            entry = self.last[0]
            # A write's confirmation may fade, so the screen that first followed it is the one to keep.
            if not (entry.writes and entry.after.content != entry.screen.content):
                entry.after = screen
        return screen

    async def settle(self) -> None:
        watch = Watch(self._session, self._step_seconds, _PATIENCE)
        entry = self.last[0] if self.last else None
        while not ((screen := await watch.look()).dialog or watch.expired):
            writing = entry and any(not request.done for request in entry.writes)
            if watch.quiet and not writing and (watch.out_of_patience or not watch.looks_busy):
                break
        if entry and not screen.dialog:
            snapshot = screen.snapshot
            entry.pace = "restless" if snapshot.fetching else "late" if snapshot.late else entry.pace
        self.values.learn_from(screen)
