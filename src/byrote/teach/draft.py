"""Assemble a capability and its app profile from a journal, with no secret in either."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from byrote.capability.files import Model
from byrote.capability.formats import Formats
from byrote.capability.library import Library, Plan
from byrote.capability.schema import Capability, Provenance
from byrote.capability.steps import Act, Read
from byrote.errors import UsageError
from byrote.locate.template import names_in
from byrote.teach.compile import Compiler
from byrote.teach.compile_write import WriteCompiler
from byrote.teach.drive import Drive
from byrote.teach.journal import Journal, Reading
from byrote.teach.placing import place, start_of, with_screens
from byrote.teach.route import Route
from byrote.teach.scrubbing import in_general, require_no_secret_in_url, without_secrets
from byrote.teach.unsaved import require_saved


@dataclass
class Draft:
    plan: Plan
    compiler: Compiler
    writes: dict[int, WriteCompiler]  # by step number

    @property
    def capability(self) -> Capability:
        return self.plan.capability

    def changed(self, **update: Any) -> "Draft":
        fields = {name: getattr(self.capability, name) for name in Capability.model_fields}
        return replace(self, plan=replace(self.plan, capability=Capability(**fields | update)))

    def with_step(self, number: int, **update: Any) -> "Draft":
        steps = list(self.capability.steps)
        steps[number - 1] = rebuilt(steps[number - 1], **update)
        return self.changed(steps=tuple(steps))


def rebuilt(model: Model, **update: Any) -> Model:
    """A changed copy, without the derived values that `model_copy` would carry over."""
    return type(model)(**{name: getattr(model, name) for name in type(model).model_fields} | update)


def draft_of(drive: Drive, route: Route, library: Library, name: str, description: str | None) -> Draft:
    def compiled_at(base_url: str) -> Compiler:
        """Links and requests are described relative to the tenant's URL."""
        context = replace(drive.journal.context, base_url=base_url)
        return Compiler(replace(drive.journal, context=context), route, drive.formats)

    require_no_secret_in_url(drive)
    require_saved(route.task)
    journal, compiler_at = drive.journal, cache(compiled_at)
    profile, base_url = place(
        library, drive.session.site, journal, lambda url: compiler_at(url).plain_steps(route.sign_in)
    )
    compiler = compiler_at(base_url)
    steps = list(compiler.steps)
    writes = {
        i + 1: WriteCompiler(compiler, i)
        for i, s in enumerate(steps)
        if isinstance(s, Act) and s.effect == "write"
    }
    unchecked = False
    for number, write in writes.items():
        steps[number - 1] = step = write.step()
        unchecked |= not write.knows_its_record(step)
    if unchecked:
        compiler.cautions.append("Nothing on the way to the write shows whose record is open.")
    if any(isinstance(step, Act) and step.point for step in steps[: max(writes, default=0)]):
        unchecked = True
        compiler.cautions.append("The write depends on a click at a position, so approval needs the waiver.")
    screens = [compiler.known_screen(marked, dismissal) for marked, dismissal in route.known]
    profile = with_screens(profile, screens, compiler.plain_steps(route.sign_out))
    outputs = {entry.name: entry.output for entry in route.task if isinstance(entry, Reading)}
    used = _names_used(journal, [*steps, *profile.sign_in])
    if not steps:
        raise UsageError("NOTHING_TAUGHT", "Nothing has been read or written yet. Read an output, then save.")
    goal = journal.goal and in_general(journal.goal, journal)
    types: set[str] = {each.type for each in outputs.values()} | {
        each.type for each in journal.inputs.values()
    }
    types |= {kind for output in outputs.values() for kind in output.columns.values()}
    capability = Capability(
        format=1,
        name=name,
        version=1,
        description=in_general(description, journal) if description else goal or "",
        app=profile.name,
        start=start_of(journal.url, base_url),
        inputs=journal.inputs,
        outputs={n: o for n, o in journal.called_outputs.items() if n not in used} | outputs,
        formats=Formats(
            decimal=drive.learned.decimal if types & {"integer", "decimal", "money"} else None,
            date=drive.learned.date if "date" in types else None,
        ),
        calls=tuple(journal.calls),
        opens=tuple(kind for kind in compiler.kinds(journal.opening) if not kind.startswith("GET ")),
        steps=tuple(steps),
        leave=next(iter(compiler.plain_steps([route.leave], keyed=True)), None) if route.leave else None,
        unchecked_record=unchecked,
        provenance=Provenance(
            taught_by=journal.taught_by, taught_on=f"{datetime.now(UTC):%Y-%m-%d}", goal=goal
        ),
    )
    capability, profile = without_secrets(capability, drive), without_secrets(profile, drive)
    return Draft(Plan(capability, profile, library.callees(capability)), compiler, writes)


def _names_used(journal: Journal, steps: list[Act | Read]) -> set[str]:
    """Raises if an input is not among them."""
    replies = (dialog.reply or "" for step in steps if isinstance(step, Act) for dialog in step.dialogs)
    passed_on = (template for call in journal.calls for template in call.inputs.values())
    used = {name for template in (journal.url, *replies, *passed_on) for name in names_in(template)}
    used |= {name for step in steps for name in step.names}
    if unused := [name for name in journal.inputs if name not in used]:
        raise UsageError(
            "UNUSED_INPUT",
            f"No step enters {{{unused[0]}}} or picks a row by it, so every run would give the same answer. "
            "Use it, or start again without it.",
        )
    return used
