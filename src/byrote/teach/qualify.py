"""Find out whether a capability runs the same without a browser, by running it both ways."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from byrote.capability.direct import Standing
from byrote.capability.library import Plan
from byrote.capability.result import Error, Result
from byrote.capability.schema import NOT_FOUND
from byrote.capability.values import absent_like
from byrote.errors import ByroteError, Stop
from byrote.locate.template import names_in
from byrote.replay.engines import BackOff
from byrote.replay.replayer import Call, Options, Replayer
from byrote.replay.vetting import UNPROVEN
from byrote.screen.request import Request
from byrote.session.site import Site
from byrote.teach.comparing import Comparing, Lesson, Trace, outline
from byrote.teach.outcomes import PROBE_GRACE

Inputs = Mapping[str, object]


@dataclass(frozen=True)
class Trial:
    """A run in the browser, for a direct one to be compared with."""

    inputs: Inputs
    result: Result
    trace: Trace
    outcome: str | None = None  # one that was learned from it, and so is not in its result


class Qualifier:
    def __init__(self, replayer: Replayer, plan: Plan, options: Options) -> None:
        """`options` say which tenant."""
        self._replayer = replayer
        self._plan = plan
        self._options = Options("browser", options.tenant, options.url, dry_run=True, kind="proof")
        self._private: list[str] = []

    async def afresh(self, examples: Sequence[Inputs], earlier: Standing | None = None) -> Standing:
        """Run the examples in the browser, the first in a new session, then a key that no record has."""
        if why_not := self._ruled_out(None):
            return Standing(why_not=why_not)
        await self._replayer.pool.forget(self._plan.profile.name)
        trials = [await self._in_browser(inputs) for inputs in (*examples, *self._absent(examples[0]))]
        return await self.verdict(trials, earlier=earlier)

    async def verdict(
        self,
        trials: Sequence[Trial],
        written: Sequence[Request] | None = None,
        earlier: Standing | None = None,
    ) -> Standing:
        """The first trial began in a new session. `written` is what the write sent when it was taught.

        It never raises. What `earlier` learned is kept, if its pages are among those that are met.
        """
        lesson = Lesson([request for trial in trials for request in trial.trace.requests])
        self._private = [str(value) for trial in trials for value in trial.inputs.values()]
        await self._replayer.pool.forget(self._plan.profile.name, "auto")
        try:
            if why_not := self._ruled_out(trials):
                raise Stop(UNPROVEN, why_not)
            await self._compare(trials, lesson)
            if self._plan.capability.write_steps:
                await self._compare_write(trials[0], lesson, written, earlier)
        except ByroteError as error:
            refused = error.code == "SIGN_IN_FAILED"  # which says nothing of the credentials
            await self._replayer.pool.forget(self._plan.profile.name, None if refused else "auto")
            return Standing(why_not=self._in_general(error.message))
        if earlier and lesson.pages >= set(earlier.pages):
            lesson.marks |= set(earlier.marks)
        BackOff(self._plan, self._site()).clear()
        return lesson.standing()

    async def also(self, earlier: Standing, inputs: Inputs) -> Standing:
        """Add the pages of a new outcome to a verdict. It takes no example that succeeds."""
        if earlier.why_not or self._plan.capability.write_steps:
            return earlier
        await self._replayer.pool.forget(self._plan.profile.name)
        new = await self.verdict([await self._in_browser(inputs)])
        if new.why_not:
            return new
        pages, marks = {*earlier.pages, *new.pages}, {*earlier.marks, *new.marks}
        return Standing(pages=tuple(sorted(pages)), marks=tuple(sorted(marks)), fields=new.fields)

    def _site(self) -> Site:
        options, plan = self._options, self._plan
        return Site.of(
            plan.profile, self._replayer.state_dir, options.tenant, options.url, plan.capability.start
        )

    def _ruled_out(self, trials: Sequence[Trial] | None) -> str | None:
        writes, secrets = list(self._plan.capability.write_steps.values()), self._site().secrets
        helped = any(r.kind == "handoff" for trial in trials or () for r in trial.result.recoveries)
        if helped or any(map(secrets.is_code, self._plan.secrets)):
            return "The sign-in takes a one-time code, and a comparison would spend another."
        if writes and not (len(writes) == 1 and writes[0].writes and writes[0].read_back):
            return "Only a single write that is read back can be made without a browser."
        for trial in trials or ():
            if trial.result.error and not trial.outcome:
                return f"In the browser it stopped with {trial.result.error.code}, so nothing was compared."
            if request := trial.trace.feeding():
                return f"A script sends {outline(request)}, whose answer may reach the screen."
        return None

    def _absent(self, example: Inputs) -> list[Inputs]:
        capability = self._plan.capability
        if not any(outcome.code == NOT_FOUND for outcome in capability.outcomes):
            return []
        keys = {name for step in capability.steps for shown in step.given for name in names_in(shown.text)}
        keys |= {name for step in capability.steps if step.target for name in step.target.keys}
        for name, spec in capability.inputs.items():
            if name in example and (name in keys or not keys) and spec.type in ("string", "integer"):
                return [{**example, name: absent_like(spec.type, str(example[name]))}]
        return []

    async def _in_browser(self, inputs: Inputs) -> Trial:
        call = self._replayer.call(self._plan, inputs, replace(self._options, grace=PROBE_GRACE))
        call.witness = trace = Trace()
        return Trial(inputs, await call.result(), trace)

    def _call(self, trial: Trial, lesson: Lesson, fresh: bool = False) -> tuple[Call, Comparing]:
        call = self._replayer.call(self._plan, trial.inputs, replace(self._options, engine="direct"))
        call.witness = comparing = Comparing(self._plan, lesson, call.context, fresh)
        return call, comparing

    async def _compare(self, trials: Sequence[Trial], lesson: Lesson) -> None:
        for trial in trials:
            fresh = trial is trials[0]
            call, comparing = self._call(trial, lesson, fresh)
            comparing.mirrors = True
            await self._require_same_answer(call, trial)
            # After a restart, the browser has taken two ways there, and direct only one of them.
            restarted = any(each.kind == "restarted" for each in trial.result.recoveries)
            for request in trial.trace.requests if fresh else () if restarted else trial.trace.keyed:
                if request.navigation or request.method != "GET":
                    comparing.require_among(request, lesson.direct, "The browser sends")
        # A later run starts on the page that the last one left, or signed in on the first page.
        others = [each for each in trials[1:] if each.result.status == "success"]
        for index, trial in enumerate([trials[0], trials[0], *others] if lesson.has_code else []):
            call, comparing = self._call(trial, lesson)
            comparing.reopens = index > 0
            await self._require_same_answer(call, trial)

    async def _require_same_answer(self, call: Call, trial: Trial) -> None:
        result, expected = await call.result(), trial.result
        if result.error:
            raise Stop(result.error.code, _cause(result.error))
        ours = result.outcome and result.outcome.code
        theirs = trial.outcome or (expected.outcome and expected.outcome.code)
        if ours != theirs:
            raise Stop(UNPROVEN, f"The browser gave {theirs or 'success'}, and direct {ours or 'success'}.")
        for name, value in expected.outputs.items():
            if await self._content(name, value) != await self._content(name, result.outputs.get(name)):
                raise Stop(UNPROVEN, f"The two engines read different values for {name}.")

    async def _content(self, name: str, value: object) -> object:
        is_file = self._plan.capability.outputs[name].type == "file" and isinstance(value, str)
        return await asyncio.to_thread(Path(str(value)).read_bytes) if is_file else value

    async def _compare_write(
        self, trial: Trial, lesson: Lesson, written: Sequence[Request] | None, earlier: Standing | None
    ) -> None:
        """Capture the write's request, which is never sent. Only teaching has the browser's to compare."""
        capability = self._plan.capability
        ((number, step),) = capability.write_steps.items()
        if lesson.has_code and capability.main_steps[-1][0] > number:
            raise Stop(UNPROVEN, "It reads from the page after its write, which cannot be compared.")
        assert step.read_back
        for reopen in (True, False):  # a write begins and ends with a look at the record
            call, comparing = self._call(trial, lesson)
            comparing.reopens = reopen
            if await call.sight(step.read_back) is None:
                raise Stop(UNPROVEN, "Without a browser, its write cannot be read back.")
        call, comparing = self._call(trial, lesson)
        await call.result()
        if written is None:
            if earlier is None or earlier.why_not or not lesson.pages <= set(earlier.pages):
                raise Stop(UNPROVEN, "Its write's request can be compared only when it is taught.")
            return
        taught = [request for request in written if not request.redirected]
        if comparing.write is None or len(taught) != 1 or not taught[0].navigation:
            raise Stop(UNPROVEN, "A script sends its write.")
        comparing.require_among(comparing.write, taught, "Without a browser, its write would be")

    def _in_general(self, text: str) -> str:
        """The verdict is kept in git, so it names no example and no host."""
        text = re.sub(r"https?://[^/\s]+", "", text)
        for value in sorted(filter(str.strip, self._private), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_])(?<!step ){re.escape(value)}(?![^\W_])", "…", text, flags=re.I)
        return text


def _cause(error: Error) -> str:
    place = f"At step {error.step}" if error.step else "Before its first step"
    if error.code not in (UNPROVEN, "UNSUPPORTED"):  # any other message may quote a record
        return f"{place}, direct stopped with {error.code}."
    return f"{place}: {error.message.partition(', and the direct engine')[0].rstrip('.')}."
