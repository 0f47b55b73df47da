"""Assemble a capability and its app profile from a journal, with no secret in either."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from byrote.capability.files import Model, as_data
from byrote.capability.formats import Formats
from byrote.capability.library import Library, Plan
from byrote.capability.schema import Capability, Provenance
from byrote.capability.steps import Act
from byrote.errors import UsageError
from byrote.locate.example import Example
from byrote.locate.template import ANY, hole, names_in
from byrote.screen.words import words
from byrote.teach.compile import Compiler
from byrote.teach.compile_write import WriteCompiler
from byrote.teach.drive import Drive
from byrote.teach.journal import Reading
from byrote.teach.placing import merged_profile, start_of
from byrote.teach.route import Route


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
    journal, site = drive.journal, drive.session.site
    compiler = Compiler(journal, route, drive.formats)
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
    profile = merged_profile(
        library,
        site.profile,
        journal.first_screen.title if journal.first_screen and not names_in(journal.url) else "",
        compiler.plain_steps(route.sign_in),
        compiler.plain_steps(route.sign_out),
        [compiler.known_screen(marked, dismissal) for marked, dismissal in route.known],
    )
    outputs = {entry.name: entry.output for entry in route.task if isinstance(entry, Reading)}
    used = {n for step in (*steps, *profile.sign_in) for n in step.names} | set(names_in(journal.url))
    used |= {
        n for step in steps if isinstance(step, Act) for d in step.dialogs for n in names_in(d.reply or "")
    }
    used |= {n for call in journal.calls for template in call.inputs.values() for n in names_in(template)}
    if unused := [n for n in journal.inputs if n not in used]:
        raise UsageError(
            "UNUSED_INPUT",
            f"No step enters {{{unused[0]}}} or picks a row by it, so every run would give the same answer. "
            "Use it, or start again without it.",
        )
    if not steps:
        raise UsageError("NOTHING_TAUGHT", "Nothing has been read or written yet. Read an output, then save.")
    wording = Example(journal.context.only(journal.inputs))
    goal = journal.goal and wording.context.generalise(journal.goal)
    types: set[str] = {each.type for each in outputs.values()} | {
        each.type for each in journal.inputs.values()
    }
    types |= {kind for output in outputs.values() for kind in output.columns.values()}
    capability = Capability(
        format=1,
        name=name,
        version=1,
        description=description or goal or "",
        app=profile.name,
        start=start_of(journal.url, site.url),
        inputs=journal.inputs,
        outputs={n: o for n, o in journal.called_outputs.items() if n not in used} | outputs,
        formats=Formats(
            decimal=drive.learned.decimal if types & {"integer", "decimal", "money"} else None,
            date=drive.learned.date if "date" in types else None,
        ),
        calls=tuple(journal.calls),
        opens=tuple(kind for kind in compiler.kinds(journal.opening) if not kind.startswith("GET ")),
        steps=tuple(steps),
        leave=next(iter(compiler.plain_steps([route.leave])), None) if route.leave else None,
        unchecked_record=unchecked,
        provenance=Provenance(
            taught_by=journal.taught_by, taught_on=f"{datetime.now(UTC):%Y-%m-%d}", goal=goal
        ),
    )
    capability, profile = without_secrets(capability, drive), without_secrets(profile, drive)
    return Draft(Plan(capability, profile, library.callees(capability)), compiler, writes)


def without_secrets(model: Model, drive: Drive) -> Model:
    """Put `{*}` wherever a page echoed a secret into something that was described."""
    journal, site, redactor = drive.journal, drive.session.site, drive.session.redactor
    first = journal.first_screen
    opening = " ".join(f"{n.name} {' '.join(n.attrs.values())}" for n in first.nodes) if first else ""
    public = set(words(f"{opening} {journal.url} {' '.join(journal.secrets)}"))
    # A password that is an ordinary word of the sign-in page says nothing when it is met again.
    names = [name for name in journal.secrets if site.secrets.get(name).casefold() not in public]

    def scrubbed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {
                k: v if k in ("tenants", "secrets", "policy") else scrubbed(v, k) for k, v in value.items()
            }
        if isinstance(value, list):
            return [scrubbed(item, key) for item in value]
        if not isinstance(value, str) or key in (
            "do",
            "role",
            "type",
            "effect",
            "kind",
            "where",
            "app",
            "output",
        ):
            return value
        masked = redactor.secrets(value)
        if masked == value or not any(hole(name) in masked for name in names):
            return value
        for name in names if key != "value" else ():
            masked = masked.replace(hole(name), ANY)
        return masked

    data = as_data(model)
    return type(model).model_validate(scrubbed(data) | {"name": data["name"]})
