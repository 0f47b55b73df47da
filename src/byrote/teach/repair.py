"""Mend a capability whose app has changed. Only targets are replaced, and each mend is proved by replay."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from byrote.capability.files import as_yaml
from byrote.capability.library import Plan
from byrote.capability.result import Result
from byrote.capability.steps import Act, Read
from byrote.errors import Stop, UsageError
from byrote.locate.target import Target
from byrote.locate.template import pick
from byrote.replay.replayer import Call, Options, Replayer
from byrote.replay.visit import Visit
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.teach.describing import Describer
from byrote.teach.draft import rebuilt
from byrote.teach.journal import Acted, Journal, Reading, Taught

_MOST_TRIALS = 25
_GRACE = 1.0
_MENDABLE = ("TARGET_NOT_FOUND", "AMBIGUOUS")
_NOT_THE_SCREENS = ("UNREACHABLE", "TLS", "TIMEOUT", "APP_ERROR", "SIGN_IN_FAILED", "BUSY", "BUDGET")


@dataclass
class Break:
    """A step whose target is not on the screen that the run had reached."""

    plan: Plan
    number: int
    screen: Screen
    call: Call

    @property
    def step(self) -> Act | Read:
        return self.plan.capability.steps[self.number - 1]


class Mender(Protocol):
    async def mend(self, broken: Break, works: Callable[[Node], Awaitable[Plan | None]]) -> Plan | None:
        """Offer nodes to `works`, which gives a plan for the first with which the whole run succeeds."""


class Repair:
    def __init__(
        self,
        replayer: Replayer,
        inputs: Mapping[str, object],
        options: Options,
        mender: Callable[[], Mender],
        agrees: Callable[[Plan, Result], bool],
    ) -> None:
        self._replayer = replayer
        self._inputs = inputs
        self._options = replace(options, dry_run=True, kind="proof", grace=_GRACE)
        self._mender = mender
        self._agrees = agrees
        self._trials = 0

    async def mended(self, plan: Plan) -> Plan:
        """The plan with each broken or drifted target described afresh."""
        result, call = await self.trial(plan)
        if working := await self._working(plan, result, call):
            return working
        if result.outcome:
            raise UsageError(
                "NOT_MENDED", f"These inputs give {result.outcome.code}. Give a record that exists."
            )
        if result.error and result.error.code in _NOT_THE_SCREENS:
            raise Stop(result.error.code, result.error.message)
        cause = result.error.message if result.error else "The outputs are not those expected."
        raise Stop("NOT_MENDED", f"{cause} No other control stands in for it, so teach the task again.")

    async def trial(self, plan: Plan) -> tuple[Result, Call]:
        self._trials += 1
        if self._trials > _MOST_TRIALS:
            raise Stop("NOT_MENDED", f"Nothing worked in {_MOST_TRIALS} tries. Teach the task again.")
        call = self._replayer.call(plan, self._inputs, self._options)
        return await call.result(), call

    async def _working(self, plan: Plan, result: Result, call: Call, past: int = 0) -> Plan | None:
        if result.status == "success":
            return await self._without_drift(plan, call) if self._agrees(plan, result) else None
        error, screen = result.error, call.report.screen
        if not (error and screen and error.code in _MENDABLE and error.step and error.step > past):
            return None
        broken = Break(plan, error.step, screen, call)

        async def works(node: Node) -> Plan | None:
            target = described(plan, call, broken.number, node, screen)
            if target is None:
                return None
            mended = with_targets(plan, {broken.number: target})
            return await self._working(mended, *await self.trial(mended), past=broken.number)

        return await self._mender().mend(broken, works)

    async def _without_drift(self, plan: Plan, call: Call) -> Plan:
        numbers = {id(step): number for number, step in enumerate(plan.capability.steps, 1)}
        targets = {
            numbers[id(step)]: target
            for step, found, screen in call.report.reached
            if found.drift and id(step) in numbers
            if (target := described(plan, call, numbers[id(step)], found.node, screen))
        }
        if not targets:
            return plan
        fresh = with_targets(plan, targets)
        result, _ = await self.trial(fresh)
        return fresh if result.status == "success" and result.outputs == call.report.outputs else plan


def described(plan: Plan, call: Call | Visit, number: int, node: Node, screen: Screen) -> Target | None:
    """Describe a node as the compiler would, from a journal of the steps that led to it."""
    capability, job = plan.capability, call.job if isinstance(call, Visit) else call
    earlier = {id(step) for step in capability.steps[: number - 1]}
    taken = {
        id(step): (step, found.node, seen) for step, found, seen in call.report.reached if id(step) in earlier
    }
    path = [*taken.values(), (capability.steps[number - 1], node, screen)]
    entries: list[Taught] = []
    for (step, place, before), (_, _, after) in zip(path, [*path[1:], path[-1]], strict=True):
        keys = list(step.target.row or ()) if step.target and place.row else []
        keys = keys if place.row and set(keys) <= set(place.row.table.headings) else []
        if isinstance(step, Act):
            entries.append(Acted(step.do, place, before, after, step.value, key_columns=keys))
        else:
            part = pick(step.pick, place.text) if step.pick else None
            output = capability.outputs[step.output]
            entries.append(Reading(step.output, output, place, before, place.text, part, key_columns=keys))
    journal = Journal(capability.start, dict(capability.inputs), {}, job.context, (), "repair")
    journal.entries = list(entries)
    try:
        target = Describer(journal, capability.formats).target(entries[-1])
    except (Stop, UsageError):
        return None
    old = capability.steps[number - 1].target
    if target is None or old is None or not set(old.keys) <= set(target.keys):
        return None  # it must go on choosing the record by the same inputs
    if len(_constants(target)) != len(_constants(old)):
        return None
    return target if job.redactor.secrets(as_yaml(target)) == as_yaml(target) else None


def _constants(target: Target) -> list[str]:
    return [text for text in (target.row or {}).values() if "{" not in text]


def with_targets(plan: Plan, targets: Mapping[int, Target]) -> Plan:
    numbered = enumerate(plan.capability.steps, 1)
    steps = tuple(rebuilt(step, target=targets[n]) if n in targets else step for n, step in numbered)
    return Plan(rebuilt(plan.capability, steps=steps), plan.profile, plan.callees)


def wording_between(old: Plan, new: Plan) -> dict[str, str]:
    """The renamings that turn one plan's targets into the other's."""
    wording: dict[str, str] = {}
    for before, after in zip(old.capability.steps, new.capability.steps, strict=True):
        if before.target and after.target:
            taught, now = before.target, after.target
            pairs = [
                (getattr(taught, key), getattr(now, key)) for key in ("name", "label", "column", "section")
            ]
            if taught.row and now.row and len(taught.row) == len(now.row):
                pairs += [
                    *zip(taught.row, now.row, strict=True),
                    *zip(taught.row.values(), now.row.values(), strict=True),
                ]
            wording |= {was: is_now for was, is_now in pairs if was and is_now and was != is_now}
    return wording
