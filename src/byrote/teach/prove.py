"""Show that what a drive taught works in a fresh session, before it is saved."""

from collections.abc import Mapping
from dataclasses import replace

from byrote.capability.bindings import bind
from byrote.capability.library import Library
from byrote.capability.schema import NOT_FOUND, checked_slug
from byrote.capability.steps import Act, ReadBack
from byrote.capability.values import absent_like
from byrote.errors import Stop, UsageError
from byrote.locate.template import Context, names_in
from byrote.replay.replayer import Call, Options, Replayer
from byrote.replay.rescue import Helper
from byrote.session.pool import Engine
from byrote.teach.comparing import Trace
from byrote.teach.describing import Describer
from byrote.teach.draft import Draft, draft_of, rebuilt
from byrote.teach.drive import Drive
from byrote.teach.journal import Acted, Reading
from byrote.teach.outcomes import PROBE_GRACE, outcome_from
from byrote.teach.qualify import Qualifier, Trial
from byrote.teach.route import routes
from byrote.teach.saving import Saved, store, with_standing
from byrote.teach.scrubbing import without_secrets


class Prover:
    def __init__(
        self, drive: Drive, library: Library, replayer: Replayer, engine: Engine, helper: Helper | None = None
    ) -> None:
        self._drive = drive
        self._journal = drive.journal
        self._library = library
        self._replayer = replayer
        site = drive.session.site
        tenant = next(name for name, each in site.profile.tenants.items() if each.url == site.url)
        self._options = Options(engine, tenant=tenant, dry_run=True, kind="proof", helper=helper)
        self._proof: list[str] = []
        self._cautions: list[str] = []
        self._ignored: list[str] = []  # inputs for which an unknown value gave the example's answer
        self._trials: list[Trial] = []  # the runs that the direct engine must match

    async def save(
        self, name: str, description: str | None, also: Mapping[str, str], read_back: str | None
    ) -> Saved:
        checked_slug(name, "a capability")
        self._proof, self._cautions, self._ignored = [], [], []
        if self._drive.screen.dialog:
            raise UsageError("DIALOG_OPEN", "A dialog is open. Answer it, then save.")
        draft = await self._replayed(name, description)
        if also:
            await self._second_example(draft, also)
        for selector in draft.compiler.selectors:
            draft = await self._probed(draft, selector)
        self._require_an_input_to_matter(draft)
        draft = await self._with_exact_hits(draft)
        for number in draft.writes:
            draft = await self._with_read_back(
                draft, number, read_back if number == max(draft.writes) else None
            )
        draft = _without_idle_steps(draft)
        if not (draft.capability.outputs or draft.writes):
            self._cautions.append("It reads no output and makes no write.")
        cautions = tuple(dict.fromkeys((*draft.compiler.cautions, *self._cautions)))
        provenance = rebuilt(draft.capability.provenance, proof=tuple(self._proof), cautions=cautions)
        capability = without_secrets(draft.changed(provenance=provenance).capability, self._drive)
        saved = store(self._library, capability, draft.plan)
        if (
            self._options.engine == "direct" or not saved.plan.is_web
        ):  # there is no browser run to compare with
            return saved
        written = [r for entry in draft.compiler.task if isinstance(entry, Acted) for r in entry.writes]
        standing = await Qualifier(self._replayer, saved.plan, self._options).verdict(self._trials, written)
        return with_standing(self._library, saved, self._options, standing)

    async def _try(
        self, draft: Draft, inputs: Mapping[str, str], grace: float | None = None
    ) -> tuple[Trial, Call]:
        options, trace = replace(self._options, grace=grace or self._options.grace), Trace()
        call = self._replayer.call(draft.plan, inputs, options)
        call.witness = trace if options.engine == "browser" else None
        return Trial(inputs, await call.result(), trace), call

    async def _replayed(self, name: str, description: str | None) -> Draft:
        """The shortest draft that gives the taught outputs."""
        journal = self._journal
        candidates = routes(journal, Describer(journal, self._drive.formats).sign_in_length())
        for route in candidates:
            try:
                draft = draft_of(self._drive, route, self._library, name, description)
            except UsageError:
                if route is candidates[-1]:
                    raise
                continue  # the shortcut left out something that a longer way has
            await self._replayer.pool.forget(draft.plan.profile.name)
            trial, _ = await self._try(draft, journal.examples)
            result, self._trials = trial.result, [trial]
            taught = {
                e.name: e.value for e in route.task if isinstance(e, Reading) and e.output.type != "file"
            }
            differing = [n for n, v in result.outputs.items() if n in taught and not _agrees(taught[n], v)]
            if result.status == "success" and (not differing or route is candidates[-1]):
                reach = "up to its write" if draft.writes else "with the taught outputs"
                self._proof.append(
                    f"Replayed in a fresh session, {'with other values' if differing else reach}."
                )
                if differing and not draft.writes:
                    self._cautions.append(f"{differing[0]} differed when it was replayed. Check that it may.")
                return draft
        ending = result.error or result.outcome
        assert ending is not None
        step = result.error.step if result.error else None
        uses = [
            n for n, s in enumerate(draft.capability.steps, 1) if set(s.names) & set(draft.compiler.selectors)
        ]
        if (
            draft.writes
            and step
            and step >= min(uses, default=1)
            and ending.code not in ("POLICY", "SIGN_IN_FAILED")
        ):
            self._cautions.append(
                f"The proof stopped at step {step}, perhaps because the taught write changed the record: "
                f"{ending.code}. Prove it on another record with --also, or with `replay --dry-run`."
            )
            return draft
        place = f" at step {step}" if step else ""
        raise Stop(
            "SIGN_IN_FAILED" if ending.code == "SIGN_IN_FAILED" else "PROOF_FAILED",
            f"Nothing was saved. Replayed in a fresh session, it stopped{place}: {ending.message}",
        )

    async def _second_example(self, draft: Draft, also: Mapping[str, str]) -> None:
        trial, _ = await self._try(draft, {**self._journal.examples, **also})
        self._trials.append(trial)
        if ending := trial.result.error or trial.result.outcome:
            raise Stop(
                "PROOF_FAILED", f"Nothing was saved. With the second example it stopped: {ending.message}"
            )
        self._proof.append("Replayed with a second example.")

    def _require_an_input_to_matter(self, draft: Draft) -> None:
        answers = [trial.result.outputs for trial in self._trials if trial.result.status == "success"]
        if (
            self._ignored
            and self._ignored == draft.compiler.selectors
            and answers.count(answers[0]) == len(answers)
        ):
            raise Stop(
                "PROOF_FAILED",
                f"Nothing was saved. An unknown {self._ignored[0]} gave the example's answer, so the steps "
                "do not pick a record by it. Search for it, or read from a row or page that shows it.",
            )

    async def _probed(self, draft: Draft, name: str) -> Draft:
        """Learn NOT_FOUND from a key that no record has."""
        journal, capability = self._journal, draft.capability
        chosen = any(isinstance(s, Act) and s.do == "select" and name in s.names for s in capability.steps)
        if (
            name not in journal.inputs
            or chosen
            or (kind := journal.inputs[name].type) not in ("string", "integer")
        ):
            return draft
        absent = absent_like(kind, journal.examples[name])
        trial, call = await self._try(draft, journal.examples | {name: absent}, PROBE_GRACE)
        result = trial.result
        if result.outcome and result.outcome.code == NOT_FOUND:
            self._trials.append(trial)
            return draft
        outcome = None
        if result.status != "success":
            context = Context(journal.context.values | {name: bind(kind, absent, self._drive.formats)})
            usual = [
                screen
                for entry in draft.compiler.task
                for screen in (entry.screen, getattr(entry, "after", entry.screen))
            ]
            outcome = outcome_from(
                NOT_FOUND,
                result,
                call.report,
                capability,
                context.only(journal.inputs),
                usual,
                journal.context,
            )
        if outcome is None:
            if result.outputs and result.outputs == self._trials[0].result.outputs:
                self._ignored.append(name)
            seen = result.error.code if result.error else "an answer all the same"
            self._cautions.append(
                f"An unknown {name} gave {seen}, and no sign of NOT_FOUND, so that is not an outcome."
            )
            return draft
        self._trials.append(replace(trial, outcome=NOT_FOUND))
        self._proof.append(f"An unknown {name} gives NOT_FOUND.")
        return draft.changed(outcomes=(*capability.outcomes, outcome))

    async def _with_exact_hits(self, draft: Draft) -> Draft:
        """Where a list does not show the key, see whether the app's search also finds parts of keys."""
        for number, step in enumerate(draft.capability.steps, 1):
            hit = step.target.hit if step.target else None
            if hit is None or step.target is None or hit.input not in self._journal.examples:
                continue
            trusting = rebuilt(step.target, hit=rebuilt(hit, shape=None, mentioned_in=None))
            shortened = draft.changed(steps=draft.capability.steps[:number], outcomes=(), leave=None)
            key, loose = self._journal.examples[hit.input], False
            for part in filter(None, (key[1:], key[:-1])):
                trial = shortened.with_step(number, target=trusting, given=())
                tried, _ = await self._try(trial, self._journal.examples | {hit.input: part}, PROBE_GRACE)
                if loose := tried.result.error is None or tried.result.error.code == "AMBIGUOUS":
                    break
            checked_later = any(
                hit.input in names_in(s.text)
                for later in draft.capability.steps[number : min(draft.writes, default=None)]
                for s in later.given
            )
            if not loose or (checked_later and isinstance(step, Act)):
                draft = draft.with_step(number, target=rebuilt(step.target, hit=rebuilt(hit, shape=None)))
            else:
                self._cautions.append(
                    f"The list in step {number} has no column for {hit.input}, and the app also finds parts "
                    "of keys. A key of another shape than the example stops, unless the row mentions it."
                )
        return draft

    async def _with_read_back(self, draft: Draft, number: int, named: str | None) -> Draft:
        """Keep the first read-back that shows the write that was made while teaching."""
        write, candidates = draft.writes[number], []
        if named:
            callee = self._library.approved(named)
            if callee.capability.write_steps or callee.profile.name != draft.plan.profile.name:
                raise UsageError(
                    "BAD_READ_BACK", f"{named} must be a capability that only reads, on the same app."
                )
            inputs = {n: v for n, v in self._journal.examples.items() if n in callee.capability.inputs}
            result = await self._replayer.call(callee, inputs, self._options).result()
            if (by_outputs := write.from_outputs(named, result.outputs)) is None:
                raise UsageError("BAD_READ_BACK", f"No output of {named} shows a value that was written.")
            candidates.append(by_outputs)
            draft = replace(draft, plan=replace(draft.plan, callees=draft.plan.callees | {named: callee}))
        for read_back in candidates or write.read_backs():
            if await self._shows_the_write(draft, read_back):
                self._proof.append(f"The write of step {number} was read back.")
                return draft.with_step(number, read_back=read_back)
        if not write.is_a_preliminary:
            advice = "To add one, reopen the record after teaching it."
            self._cautions.append(f"The write of step {number} has no read-back. {advice}")
        return draft

    async def _shows_the_write(self, draft: Draft, read_back: ReadBack) -> bool:
        call = self._replayer.call(
            draft.plan, self._journal.examples, replace(self._options, grace=PROBE_GRACE)
        )
        sighting = await call.sight(read_back)
        return (
            sighting is not None
            and all(sighting["holds"])
            and bool(sighting["entries"] or not read_back.adds)
        )


def _agrees(taught: object, replayed: object) -> bool:
    if isinstance(taught, list) and isinstance(replayed, list):
        return all(row in replayed for row in taught)  # replay reads the table's other pages too
    return taught == replayed


def _without_idle_steps(draft: Draft) -> Draft:
    """Drop the steps after the last write that no output or read-back needs."""
    capability = draft.capability
    paths = (n for step in capability.write_steps.values() if step.read_back for n in step.read_back.path)
    needed = max((*paths, capability.main_steps[-1][0]))
    return draft.changed(steps=capability.steps[:needed])
