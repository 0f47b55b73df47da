"""A person's help with a stuck replay."""

import re

from byrote.capability.result import Recovery, Result
from byrote.capability.steps import Effect
from byrote.errors import Stop, UsageError
from byrote.locate.template import Context
from byrote.replay.report import Answered
from byrote.replay.rescue import Episode
from byrote.replay.resuming import Deed
from byrote.session.operator import Command, Json, Operator
from byrote.teach.desk import Desk, unhurried
from byrote.teach.drive import Drive
from byrote.teach.journal import Acted, Journal, Reading
from byrote.teach.lessons import Keep, Lesson, draft_from


class Assistant:
    """Serves one call, and remembers what was done in each of its handoffs."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._desks: list[_RescueDesk] = []

    async def attend(self, episode: Episode) -> None:
        desk = _RescueDesk(episode)
        self._desks.append(desk)
        await desk.lend_to(self._operator)
        episode.deeds = [
            Deed(e.verb, e.value, e.node, e.screen, e.after, e.requests)
            if isinstance(e, Acted)
            else Deed("read", e.name, e.node, e.screen, e.screen, result=e.value)
            for e in desk.drive.journal.entries
            if isinstance(e, Acted | Reading) and e.node
        ]
        if answer := desk.lesson.answer:
            raise Answered(*answer)

    def concluded(self, result: Result, keep: Keep) -> Result:
        """Save what can be learned as a draft, and tell the operator how the run ended."""
        lessons = [desk.lesson for desk in self._desks if desk.handoff.lease.state == "resumed"]
        if not result.error and (learned := draft_from(lessons, keep)):
            recoveries = [*result.recoveries, Recovery(kind="learned", message=learned)]
            result = result.model_copy(update={"recoveries": recoveries})
        for desk in self._desks:
            desk.handoff.conclude(ending_of(result))
        return result


def ending_of(result: Result) -> str:
    ending = result.error or result.outcome
    learned = (recovery.message for recovery in result.recoveries if recovery.kind == "learned")
    return " ".join([f"The run ended with {ending.code}." if ending else "The run succeeded.", *learned])


class _BorrowedDrive(Drive):
    async def log_step(self, text: str, intent: str | None) -> None:
        """The run's own steps are the only numbered ones in its evidence."""


class _RescueDesk(Desk):
    def __init__(self, episode: Episode) -> None:
        visit, job = episode.visit, episode.visit.job
        context = Context(dict(visit.player.context.values), job.context.base_url).only(job.inputs)
        inputs = {name: job.plan.capability.inputs[name] for name in job.inputs}
        journal = Journal(job.site.url, inputs, dict(job.inputs), context, job.plan.secrets, "operator")
        meter = unhurried(job.meter.budget)
        drive = _BorrowedDrive(visit.session, journal, visit.report.log, meter, False, trusted=True)
        drive.actor.describes, drive.actor.signs_in = False, episode.signing_in
        drive.actor.values.learned = job.formats
        hidden = (step for step in job.plan.profile.sign_in if step.target.kind == "password")
        drive.actor.values.passwords |= {name for step in hidden for name in step.names}
        super().__init__(drive, episode.appeal)
        self._writes = episode.writes
        self._job = job
        self.lesson = Lesson(episode, drive)

    def facts(self) -> Json:
        outputs = self._job.plan.capability.outputs
        wanted = [name for name, output in outputs.items() if output.type not in ("table", "file")]
        return super().facts() | {"write": self._writes.state, "wanted": wanted}

    def permit(self, effect: Effect | None) -> None:
        """A write goes out only when the operator has called it one."""
        if effect == "write" and self._job.options.dry_run:
            raise Stop("POLICY", "This is a dry run, so nothing may be written.")
        actor, screen = self.drive.actor, self.drive.screen
        actor.allow_writes = effect == "write"
        if not screen.dialog:
            self._writes.screen = screen
        elif actor.last and effect == "write":
            actor.last[1].allow_writes = True

    def refusal(self, stop: Stop) -> Stop:
        cause = stop.message.partition(" Nothing")[0]
        advice = (
            "Repeat it with --effect write to send it once, or with --effect read if it changes no record."
        )
        return Stop(stop.code, f"{cause} Nothing was sent. {advice}")

    async def read(self, command: Command) -> Json:
        output = self._job.plan.capability.outputs.get(command.value or "")
        if output is None or output.type in ("table", "file"):
            raise UsageError("BAD_READ", f"Point out one of: {', '.join(self.facts()['wanted']) or 'none'}.")
        answer = await super().read(command.model_copy(update={"type": output.type}))
        if output.sensitive:
            self.drive.session.redactor.add_sensitive(
                self.drive.refs.node(command.ref, self.drive.screen).text
            )
        return answer

    async def decide(self, command: Command) -> Json:
        if command.do in ("made", "not_made"):
            self._writes.declare(made=command.do == "made")
            self.handoff.log(f"declared the write {command.do.replace('_', ' ')}")
            return {}
        self._writes.require_known(by_any_means=command.do == "resume")
        await super().decide(Command(do="resume"))
        if command.do == "outcome":
            code = command.value or ""
            if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,63}", code):
                raise UsageError("BAD_NAME", f"{code!r} cannot name an outcome. Use capitals, as in ON_HOLD.")
            self.lesson.answer = code, self.drive.refs.node(command.ref, self.drive.screen).name
            self.handoff.log(f'called "{self.lesson.answer[1]}" the outcome {code}')
        return {}
