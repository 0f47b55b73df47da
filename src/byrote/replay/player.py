"""Take a capability's steps, one by one, on a session."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import PurePath
from time import monotonic
from typing import Any

from byrote.capability.bindings import as_text, bind
from byrote.capability.explain import step_text
from byrote.capability.formats import Formats
from byrote.capability.library import Plan
from byrote.capability.profile import KnownScreen
from byrote.capability.result import StepReport
from byrote.capability.steps import ENTERING, Act, Read
from byrote.capability.values import read_value
from byrote.errors import Stop
from byrote.guard.budget import Meter
from byrote.guard.private import private_dir, write_private
from byrote.locate.shown import OPENED
from byrote.locate.target import Found, Missing
from byrote.locate.template import Binding, Context, names_in, pick
from byrote.locate.text import text_at
from byrote.replay.checkpoint import changed_entry, field_of, located, not_found, wrong_record
from byrote.replay.jumping import has_jumped, may_be_jumped, open_listed
from byrote.replay.namesakes import Namesakes
from byrote.replay.paging import look_further, read_table
from byrote.replay.permits import Permits
from byrote.replay.race import Race, Sequel
from byrote.replay.report import Answered, Report
from byrote.screen.messages import says_busy
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.tree import Screen
from byrote.session.entries import also_spelled, options_for, with_date_format
from byrote.session.picker import operate
from byrote.session.session import NO_INPUT, Permit, Session

__all__ = ["NO_INPUT", "Numbered", "OnWrite", "Player"]

Numbered = tuple[int | None, Act | Read]
OnWrite = Callable[[int, Act], Awaitable[None]]


class Player:
    def __init__(
        self, session: Session, plan: Plan, context: Context, formats: Formats, meter: Meter, report: Report
    ) -> None:
        self.session = session
        self.plan = plan
        self.context = Context(dict(context.values), context.base_url, context.wording)
        self.formats = formats
        self.meter = meter
        self.report = report
        self.race = Race(session, plan, self.context, meter, report, self._dismiss)
        self.permits = Permits(self.context, *plan.request_kinds)
        self.from_old_page = False
        self.namesakes: Namesakes | None = None  # set while the steps can be started again
        self.entered: dict[int, tuple[Act, Node]] = {}
        self._retyped: set[int] = set()
        self._downloads_before = len(session.surface.downloads)

    async def open_first_page(self) -> None:
        capability = self.plan.capability
        url = self.session.site.page_at(capability.start, self.context)
        self.race.sequel = Sequel(0, before=self.session.screen)
        await self.session.open(url, self.permits.reading(capability.opens))

    def take_back(self, meter: Meter) -> None:
        """Carry on after a person has had the session, and expect nothing of the last action."""
        self.meter, self.from_old_page = meter, False
        self.permits.signing_in = False
        earlier = self.race
        self.race = Race(self.session, self.plan, self.context, meter, self.report, self._dismiss)
        self.race.grace, self.race.sequel = (
            earlier.grace,
            Sequel(earlier.sequel.number, before=earlier.sequel.before),
        )

    async def play(self, steps: Sequence[Numbered], on_write: OnWrite | None = None) -> None:
        """Steps of the profile's have no number, and are left out of the report."""
        index = 0
        while index < len(steps):
            number, step = steps[index]
            self.report.at_step = number or self.report.at_step
            if self.lacks_input(step):
                index += 1
                continue
            if isinstance(step, Act) and (step.optional or step.reveals):
                skipped = await self._skippable(steps[index:])
                index += skipped
                if skipped:
                    continue
            await open_listed(self, step)
            following = steps[index + 1][1] if index + 1 < len(steps) else None
            if may_be_jumped(step, following) and await has_jumped(self, step, following):
                index += 1
                continue
            if isinstance(step, Read):
                await self._read(number or 0, step)
            elif step.effect == "write":
                assert on_write is not None and number is not None
                await on_write(number, step)
            else:
                await self.perform(number, step, partial(self.permits.reading, step.sends))
            index += 1

    def lacks_input(self, step: Act | Read) -> bool:
        inputs = self.plan.capability.inputs
        return any(name in inputs and name not in self.context.values for name in step.names)

    async def _skippable(self, steps: Sequence[Numbered]) -> int:
        """How many steps to pass over: menus that are open already, and screens that did not appear."""
        actions = [step for _, step in steps]
        end = next(
            (i for i, s in enumerate(actions) if isinstance(s, Read) or not (s.optional or s.reveals)), None
        )
        choices = actions if end is None else actions[: end + 1]
        optional = isinstance(choices[0], Act) and choices[0].optional

        def goal(screen: Screen) -> int | Stop:
            order = range(len(choices)) if optional else reversed(range(len(choices)))
            for index in order:
                if index and self.is_ready(choices[index], screen, exactly=not optional):
                    return index
                if not index and self.is_ready(choices[0], screen):
                    return 0
            wanted = choices[-1] if optional else choices[0]
            return len(choices) if end is None else not_found(wanted, Missing("absent"))

        return await self.race.until(goal, thorough=optional)

    def is_ready(self, step: Act | Read, screen: Screen, exactly: bool = False) -> bool:
        if step.target is None or step.target.role == "table":
            return not exactly
        if exactly and step.target.role == WHOLE_PAGE:  # any page would pass for it
            return False
        found = located(step, screen, self.context)
        return isinstance(found, Found) and found.exact if exactly else not isinstance(found, Stop)

    async def reach(self, step: Act | Read, thorough: bool = False) -> Found:
        """Wait until the step's checkpoint holds and its target is there."""
        held = [self.entered[n] for n in step.holds if n in self.entered]

        def goal(screen: Screen) -> Found | Missing | Stop:
            context = self.context
            if stop := wrong_record(step.given, screen, context):
                return stop
            found = located(step, screen, context)
            if isinstance(found, Found) and isinstance(step, Read) and says_busy(found.node.text):
                return Stop("TIMEOUT", f"{step.output} still shows that it is loading.")
            return found if isinstance(found, Stop) else changed_entry(held, screen, context) or found

        try:
            found = await self.race.until(goal, thorough, patient=step.do == "wait")
        except Stop as stop:
            if stop.code == "ENTRY_CHANGED" and await self._entered_again(step.holds):
                return await self.reach(step, thorough)
            raise
        look = partial(self.race.until, goal, thorough=True)
        if isinstance(found, Missing):
            self._require_fresh()
            found = await look_further(self, step, found, look)
        if isinstance(found, Found):
            if self.namesakes and not self.report.writes:
                await self.namesakes.rule_out(self, step, found, look)
            self.session.witness.using(step, found.node, self.context)
            self.report.reached.append((step, found, self.session.screen))
            return found
        assert step.target is not None
        if not step.target.keys or (step.target.row and not all("{" in t for t in step.target.row.values())):
            raise not_found(step, found)  # a row that every record should have is missing
        keys = " and ".join(f"{name} {self.context.values[name].text}" for name in step.target.keys)
        for outcome in self.plan.capability.outcomes:
            if outcome.missing_key and outcome.after == self.race.sequel.number:
                raise Answered(outcome.code, f"The list has no entry for {keys}.")
        raise Stop("NO_SUCH_KEY", f"The list has no entry for {keys}, and no outcome is taught for that.")

    async def _entered_again(self, numbers: Sequence[int]) -> bool:
        """Type once more, and only once, into fields that the page has emptied."""
        emptied = []
        for number in sorted((self.entered.keys() & numbers) - self._retyped):
            step, node = self.entered[number]
            field = field_of(step, node, self.session.screen, self.context)
            if step.do == "fill" and field and not field.value and not step.keep_focus:
                emptied.append((number, step))
        for number, step in emptied:
            self._retyped.add(number)
            self.report.recovered("entered_again", f"The page emptied {step.target}.")
            await self.perform(number, step, partial(self.permits.reading, step.sends))
        return bool(emptied)

    async def perform(self, number: int | None, step: Act, permit: Callable[[], Permit]) -> None:
        """Reach the target and act on it. `permit` is called just before each attempt."""
        started = monotonic()
        self.meter.spend(steps=1 if number else 0)
        first_try = None
        while True:
            found = await self.reach(step, thorough=step.effect == "write")
            if step.do == "wait":  # what it waited for is still the last action's doing
                if number:
                    self._record(number, step, found, started)
                return
            before, node = self.session.screen, found.node
            self._note_renaming(step, node)
            value = step.value or ""
            if step.do == "select":
                value = options_for(value, node, self.context)[0]
            earlier = self.session.permit, self.session.requests
            try:
                context = with_date_format(value, step.date_format, self.context)
                await operate(self.session, step.do, node, value, context, permit())
                break
            except Stop as stop:
                first_try = first_try or monotonic()
                patience = min(2 * self.race.grace, self.meter.budget.step_seconds)
                if stop.code not in NO_INPUT or monotonic() - first_try > patience:
                    raise Stop(stop.code, f"Could not use {step.target}. {stop.message}") from None
                self.session.permit, self.session.requests = earlier
                await self.session.surface.changed(0.1)
        for name in names_in(value) if step.date_format else ():
            self.context.values[name] = also_spelled(self.context.values[name], context.values[name])
        self.race.sequel = Sequel(number, step, node, before, list(step.dialogs))
        if step.do == "fill" and not step.keep_focus:
            await self.session.blur()
        if step.target.keys and step.do == "click" and node.role != "option":
            self.context.values[OPENED] = Binding.of(node.name)
        if number:
            self.report.last_action, self.report.screen_before = number, before
            if step.do in ENTERING:
                self.entered[number] = step, node
            self._record(number, step, found, started)

    def _note_renaming(self, step: Act, node: Node) -> None:
        if step.target.name and node.name != step.target.name:
            self.permits.renamed[node.name] = step.target.name
        if "name" in node.attrs and node.attrs["name"] != step.target.field:
            self.permits.renamed.setdefault(node.attrs["name"], node.attrs["name"])

    async def _dismiss(self, known: KnownScreen) -> None:
        self.permits.dismissing = True
        try:
            await self.play([(None, step) for step in known.dismiss])
        finally:
            self.permits.dismissing = False

    async def _read(self, number: int, step: Read) -> None:
        started, output = monotonic(), self.plan.capability.outputs[step.output]
        value: Any
        found = None
        if output.type == "file":
            value = await self._download()
        elif output.type == "table":
            value = await read_table(self, step, output)
        else:
            found = await self.reach(step, thorough=True)
            shown = text_at(found.node, output.type)
            text = pick(step.pick, shown) if step.pick else shown
            if text is None:
                raise Stop("BAD_VALUE", f'{step.output} is no longer worded "{step.pick}".')
            try:
                value = read_value(output.type, text, self.formats)
            except Stop as stop:
                raise Stop(stop.code, f"{step.output}: {stop.message}") from None
            if value != "":
                self.context.values[step.output] = bind(output.type, as_text(value), self.formats)
        self._require_fresh()
        self.report.outputs[step.output] = value
        self._record(number, step, found, started)

    async def _download(self) -> str:
        downloads = self.session.surface.downloads
        missing = Stop("NO_DOWNLOAD", "The app sent no file.")
        await self.race.until(lambda _: len(downloads) > self._downloads_before or missing, thorough=True)
        download = downloads.pop()
        folder = private_dir(self.session.site.state_dir / "downloads" / self.report.log.run_id)
        path = folder / (PurePath(download.name).name.lstrip(".") or "download")
        write_private(path, download.content)
        return str(path)

    def _require_fresh(self) -> None:
        """Never answer from a page that an earlier run left, or that the last step should have replaced."""
        sequel = self.race.sequel
        unchanged = sequel.before is not None and sequel.before.content == self.session.screen.content
        clicked = sequel.step is not None and sequel.step.do in ("click", "press", "navigate")
        stale = self.race.stale and (self.from_old_page or (unchanged and clicked))
        if stale or (self.from_old_page and self.session.screen.snapshot.presumed):
            raise Stop("NO_EFFECT", "The last action loaded nothing, so the page may show an old value.")

    def _record(self, number: int, step: Act | Read, found: Found | None, started: float) -> None:
        self.report.step(
            StepReport(
                step=number,
                text=step_text(step),
                found_by=found.by if found else (),
                drift=found.drift if found else (),
                ms=round((monotonic() - started) * 1000, 1),
            )
        )
