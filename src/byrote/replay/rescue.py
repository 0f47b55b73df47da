"""Hand a stuck run to a person, and go on from where they leave it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from byrote.capability.bindings import as_text, bind
from byrote.capability.explain import step_text
from byrote.capability.steps import Read
from byrote.errors import Stop
from byrote.locate.target import Found
from byrote.replay.by_hand import HandWrites
from byrote.replay.checkpoint import located, wrong_record
from byrote.replay.entering import enter
from byrote.replay.player import Numbered
from byrote.replay.report import Answered
from byrote.replay.resuming import Deed, Finder, only_cleared
from byrote.replay.sequel import Sequel
from byrote.replay.visit import Overtaken, Visit
from byrote.replay.writing import ScreenLost, Writer
from byrote.screen.messages import asks_for_code, headline
from byrote.screen.tree import Screen
from byrote.session.operator import Appeal
from byrote.session.session import Opener

if TYPE_CHECKING:
    from byrote.ledger.ledger import Ledger

_HELPABLE = frozenset(
    "TARGET_NOT_FOUND CHECKPOINT AMBIGUOUS UNCONFIRMED COVERED DISABLED FOCUS_LOST NO_EFFECT INTERRUPTED "
    "UNEXPECTED_DIALOG WRONG_RECORD ENTRY_CHANGED SESSION_EXPIRED APP_ERROR CODE_NEEDED".split()
)


@dataclass
class Episode:
    """One handoff: where the run stopped, and what came of it."""

    visit: Visit
    appeal: Appeal
    screen: Screen
    before: Screen | None
    after_step: int  # the last action that the run had taken
    signing_in: bool
    writes: HandWrites
    deeds: list[Deed] = field(default_factory=list)
    in_the_way: bool = False  # the operator only cleared something, and the stuck step could then be taken


class Helper(Protocol):
    async def attend(self, episode: Episode) -> None:
        """Lend the session to a person, and fill in `deeds`. Raises unless they resume."""


class Rescue:
    def __init__(self, visit: Visit, helper: Helper, browser: Opener, ledger: Callable[[], "Ledger"]) -> None:
        self.writer: Writer | None = None
        self._visit = visit
        self._helper = helper
        self._browser = browser
        self._ledger = ledger
        self._reopened = False
        self._receipt: int | None = None  # the content of the screen that confirmed the operator's write

    def takes(self, stop: Stop, may_write: bool) -> bool:
        """Not while a write is being judged, nor once the last has been sent."""
        visit, writer = self._visit, self.writer
        if visit.job.options.kind == "proof" and not self._wants_code:
            return False
        return stop.code in _HELPABLE and not (
            writer and writer.has_sent and not (may_write and writer.has_more)
        )

    @property
    def _wants_code(self) -> bool:
        return any(map(asks_for_code, self._visit.session.screen.nodes))

    async def resume(self, stop: Stop, steps: Sequence[Numbered], may_write: bool) -> int | None:
        """The index of the step to go on from, or None to start again from the first page."""
        visit, report = self._visit, self._visit.report
        if await self._moved_to_browser(stop):
            return None
        player, wrote = visit.player, bool(self.writer and self.writer.has_sent)
        stuck = next((i for i, (n, _) in enumerate(steps) if n == player.report.at_step), 0)
        episode = await self._hand_over(stop, steps[stuck] if steps else None)
        if episode.writes.state not in (None, "not_made"):
            if not may_write:
                raise Overtaken
            return self.after_write(steps)
        self._take_outputs(episode, steps)
        sent = [i for i, (n, _) in enumerate(steps) if report.writes.get(n or 0, "not_made") != "not_made"]
        cleared = not episode.signing_in and only_cleared(episode.deeds, episode.screen, episode.before)
        finder = Finder(player, steps, episode.deeds)
        index = finder.position(max(sent, default=-1) + 1, stuck if cleared else None)
        if index is not None and index < len(steps):
            finder.adopt_entries(index)
            episode.in_the_way = (
                cleared and index <= stuck and player.is_ready(steps[stuck][1], player.session.screen)
            )
            if not wrote and index <= stuck and self._form_has_waited(episode, steps[index:]):
                return None
        if index is None and wrote:
            raise stop
        return index

    async def clear(self, stop: Stop) -> None:
        """For a stop on the last page of a look at the record. Raises if that must begin again."""
        if await self._moved_to_browser(stop):
            raise Overtaken
        episode = await self._hand_over(stop, None)
        if episode.writes.state not in (None, "not_made"):
            raise Overtaken
        if not only_cleared(episode.deeds, episode.screen, episode.before):
            raise Overtaken
        episode.in_the_way = True

    def after_write(self, steps: Sequence[Numbered]) -> int | None:
        """The index after a write that the operator made, if the screen that confirmed it is still up."""
        if not (self.writer and self.writer.has_sent):
            return None
        writes, screen = self._visit.report.writes, self._visit.session.screen
        index = max(i for i, (n, _) in enumerate(steps) if writes.get(n or 0, "not_made") != "not_made") + 1
        if index < len(steps) and self._receipt != screen.content:
            raise ScreenLost
        return index

    async def conclude(self, writer: Writer, ending: Stop | Answered | None) -> None:
        """`Writer.conclude`, with a person to look into a write that stays uncertain."""
        try:
            await writer.conclude(ending)
        except Stop as stop:
            if stop.code != "UNCERTAIN":
                raise
            await writer.conclude(await self._settled(stop))

    async def _settled(self, stop: Stop) -> Stop | None:
        visit = self._visit
        number = min(n for n, effect in visit.report.writes.items() if effect == "uncertain")
        with suppress(Stop, Answered):
            if await self._moved_to_browser(stop):
                visit.player = visit.new_player(visit.job.plan, visit.report)
                await enter(visit.player, visit.job.plan.capability.main_steps)
        try:
            await self._hand_over(stop, (number, visit.job.plan.capability.steps[number - 1]), number)
        except ScreenLost:  # they sent it themselves, and the record shows it
            pass
        except (Stop, Answered) as ended:
            if visit.report.writes[number] == "uncertain":
                raise stop from None
            if isinstance(ended, Answered) and visit.report.writes[number] == "not_made":
                raise
        if visit.report.writes[number] == "not_made":
            return Stop(
                "NOT_MADE", "The operator found that the write was not made, so it is safe to try again."
            )
        return None

    async def _moved_to_browser(self, stop: Stop) -> bool:
        visit = self._visit
        if visit.job.options.engine != "direct":
            return False
        if self.writer and self.writer.has_sent and stop.code != "UNCERTAIN":
            raise stop  # the steps before a write cannot be taken again
        visit.job.options = replace(visit.job.options, engine="browser")
        visit.report.recovered("restarted", f"{stop.message} Moved to the browser, where a person can help.")
        visit.opener = self._browser
        await visit.start_afresh()
        return True

    async def _hand_over(self, stop: Stop, at: Numbered | None, doubt: int | None = None) -> Episode:
        visit, player, session = self._visit, self._visit.player, self._visit.session
        signing_in = player.race.signing_in or self._wants_code
        writes = HandWrites(visit, self.writer, self._ledger, doubt)
        before, last = player.race.sequel.before, player.report.last_action
        appeal = await self._appeal(stop, None if signing_in else at)
        episode = Episode(visit, appeal, session.screen, before, last, signing_in, writes)
        self._receipt = None
        session.rest()
        session.overseer = writes
        try:
            await self._helper.attend(episode)
        except Stop as ended:
            raise Stop(
                ended.code, f"{ended.message} It had stopped with {stop.code}: {stop.message}"
            ) from None
        finally:
            session.overseer = None
            writes.close()
            visit.job.renew_budget()
            player.take_back(visit.job.meter)
        count = len(episode.deeds)
        visit.report.recovered(
            "handoff", f"{stop.message} A person took over, for {count} action{'s' * (count != 1)}."
        )
        await session.observe()
        session.adopt(player.permits.reading(()))
        session.signed_in |= signing_in
        if writes.permit and self.writer and writes.number:
            await self._adopt_write(episode, self.writer, writes.number)
        return episode

    async def _adopt_write(self, episode: Episode, writer: Writer, number: int) -> None:
        permit, player = episode.writes.permit, self._visit.player
        assert permit is not None
        step = self._visit.job.plan.capability.write_steps[number]
        committed = any(player.permits.is_write(kind, r) for kind in step.writes for r in permit.sent)
        if not permit.may_have_arrived or (not committed and player.is_ready(step, player.session.screen)):
            writer.settle(number, "not_made")  # it never left, or only brought up the review page
            return
        deed = next((d for d in episode.deeds if permit.sent[-1] in d.requests), None)
        after = deed.after if deed else player.session.screen
        player.race.sequel = Sequel(number, before=episode.writes.screen if deed is None else deed.screen)
        await writer.adopt(number, step, permit, after)
        player.race.sequel, self._receipt = Sequel(number), after.content

    async def _appeal(self, stop: Stop, at: Numbered | None) -> Appeal:
        visit, session = self._visit, self._visit.session
        mask, picture = session.redactor.private, None
        with suppress(Stop):
            await session.observe()
            if picture := await session.picture():
                visit.report.log.picture(picture, "Where a person was asked to help")
        return Appeal(
            "replay",
            visit.report.log.run_id,
            visit.job.plan.capability.name,
            stop.code,
            mask(stop.message),
            step=at[0] if at else None,
            expected=step_text(at[1]) if at else "",
            seen=mask(headline(session.screen, visit.player.race.sequel.before)),
            inputs={name: mask(value) for name, value in visit.job.inputs.items()},
            picture=picture,
        )

    def _take_outputs(self, episode: Episode, steps: Sequence[Numbered]) -> None:
        """Those that the operator pointed at, on the right record's screen."""
        player = self._visit.player
        reads = {step.output: step for _, step in steps if isinstance(step, Read)}
        for deed in episode.deeds:
            step = reads.get(deed.value or "") if deed.verb == "read" else None
            if step and not wrong_record(step.given, deed.screen, player.context):
                kind = player.plan.capability.outputs[step.output].type
                player.report.outputs[step.output] = deed.result
                if kind not in ("table", "file") and deed.result != "":
                    player.context.values[step.output] = bind(kind, as_text(deed.result), player.formats)

    def _form_has_waited(self, episode: Episode, steps: Sequence[Numbered]) -> bool:
        """Its token may have lapsed, so it is opened again. Only once, since the stop may recur."""
        player = self._visit.player
        write = next((s for _, s in steps if not isinstance(s, Read) and s.effect == "write"), None)
        found = located(write, player.session.screen, player.context) if write else None
        old = {page.document.id for page in episode.screen.pages}
        waited = isinstance(found, Found) and found.node.page.document.id in old
        if not waited or self._reopened:
            return False
        self._reopened = True
        self._visit.report.recovered(
            "restarted", "The form had been open during the handoff, so it was reopened."
        )
        return True
