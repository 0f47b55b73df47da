"""A capability in plain words, for whoever must approve it."""

import json
from collections.abc import Iterator

from byrote.capability.library import Plan
from byrote.capability.schema import Capability
from byrote.capability.steps import BACK, Act, Read, ReadBack
from byrote.screen.schemes import command_of, surface_of


def step_text(step: Act | Read) -> str:
    if isinstance(step, Read):
        return f"Read {step.output} from {step.target or 'the downloaded file'}"
    match step.do:
        case "fill":
            return f'Type "{step.value}" into {step.target}'
        case "select":
            return f'Choose "{step.value}" in {step.target}'
        case "check":
            wanted = {"true": "Tick", "false": "Clear"}.get(step.value or "true")
            return f"{wanted} {step.target}" if wanted else f"Set {step.target} to {step.value}"
        case "press":
            return f"Press {step.value} in {step.target}"
        case "upload":
            return f"Attach {step.value} to {step.target}"
        case "click":
            return f"Click {step.target}" + (f" at {step.point}" if step.point else "")
        case "navigate":
            return "Go back" if step.value == BACK else f"Go to {step.value}"
        case "scroll":
            return f"Scroll {step.target} {step.value}"
        case "wait":
            return f'Wait until the screen shows "{step.value}"'
        case "hover":
            return f"Point at {step.target}"


def signature(capability: Capability) -> str:
    inputs = (f"{name}{'' if i.required else '?'}: {i.type}" for name, i in capability.inputs.items())
    outputs = ", ".join(f"{name}: {output.type}" for name, output in capability.outputs.items())
    return f"{capability.name}({', '.join(inputs)})" + (f" -> {outputs}" if outputs else "")


def explain(plan: Plan) -> str:
    capability, profile = plan.capability, plan.profile
    lines = [signature(capability), *filter(None, [capability.description])]
    sections = {
        "Runs first": [f"{call.capability} with {call.inputs}" for call in capability.calls],
        f"Sign-in, shared by {profile.name}": [step_text(step) for step in profile.sign_in],
        "Known screens": [
            f'{known.kind}: "{known.text}"' + "".join(f"; {step_text(step)}" for step in known.dismiss)
            for known in plan.screens
        ],
        "Steps": [line for n, step in enumerate(capability.steps, 1) for line in _step_lines(n, step)],
        "If it stops short of its write": [step_text(capability.leave)] if capability.leave else [],
        "Sign-out": [step_text(step) for step in profile.sign_out],
        "Outcomes": list(_outcome_lines(capability)),
        "Judged to read, though not a GET": posted_reads(capability),
        "Engine": list(_engine_lines(plan)),
        "Proved": list(capability.provenance.proof),
        "Cautions": list(capability.provenance.cautions),
    }
    for title, body in sections.items():
        if body:
            lines += ["", f"{title}:", *(f"  {line}" for line in body)]
    return "\n".join(lines)


def _engine_lines(plan: Plan) -> Iterator[str]:
    for tenant, own in plan.profile.tenants.items():
        standing = plan.standings.get(tenant)
        if (surface := surface_of(own.url)) != "web":
            command = command_of(own.url)
            text = surface + f", running the command {json.dumps(command)}" * bool(command)
        elif standing is None:
            text = f"needs the browser until `byrote check {plan.capability.name}` has compared the engines"
        elif standing.why_not:
            text = f"needs the browser. {standing.why_not}"
        elif plan.capability.write_steps and not plan.direct_writes:
            text = "needs the browser unless it is approved with --direct-writes"
        else:
            text = "runs without a browser"
        yield f"{tenant}: {text}"


def posted_reads(capability: Capability) -> list[str]:
    return [
        f"step {number}: {_brief(kind)}"
        for number, step in enumerate(capability.steps, 1)
        for kind in (*(step.sends + step.tolerates if isinstance(step, Act) else ()), *step.turns)
        if not kind.startswith("GET ")
    ]


def _brief(kind: str) -> str:
    method, path, *fields = kind.split(" ")
    return " ".join(
        [
            method,
            "(the app's own address)" if path == "?" else path,
            *(field for field in fields if "=" in field),
        ]
    )


def _step_lines(number: int, step: Act | Read) -> Iterator[str]:
    writes = isinstance(step, Act) and step.effect == "write"
    optional = isinstance(step, Act) and (step.optional or step.reveals)
    yield f"{number:>2}. {'WRITE: ' * writes}{step_text(step)}{', if needed' * optional}"
    notes = [f"why: {step.intent}"] if step.intent else []
    notes += [f"only if {shown}" for shown in step.given]
    if isinstance(step, Act):
        notes += [f'{"accept" if d.accept else "decline"} the dialog "{d.text}"' for d in step.dialogs]
        notes += [f"if that lists several records, click {step.listed}"] if step.listed else []
    if isinstance(step, Act) and writes:
        if step.holds:
            notes.append(f"only if the fields of steps {_numbers(step.holds)} still hold their values")
        notes += [f"sends, once: {_brief(kind)}" for kind in step.writes]
        notes += [f"confirmed when {shown}" for shown in step.then[:1]]
        notes.append("only prepares the next write" if step.reviews else _read_back_text(step.read_back))
    yield from (f"      {note}" for note in notes)


def _numbers(numbers: tuple[int, ...]) -> str:
    return ", ".join(map(str, numbers))


def _read_back_text(read_back: ReadBack | None) -> str:
    if read_back is None:
        return "NOT READ BACK: a false confirmation is believed, and a lost one needs a person"
    way = read_back.capability or (
        f"steps {_numbers(read_back.path)}" if read_back.path else "the first page"
    )
    return f"read back by {way}: {expectation(read_back)}"


def expectation(read_back: ReadBack) -> str:
    facts = [f"{fact.target or fact.output} is {fact.text}" for fact in read_back.shows]
    if read_back.adds:
        facts.append(f"a new entry shows {', '.join(read_back.adds.values())}")
    return "; ".join(facts) or "the record is gone"


def _outcome_lines(capability: Capability) -> Iterator[str]:
    for outcome in capability.outcomes:
        signs = [f'the app says "{outcome.message}"'] if outcome.message else []
        signs += ["the complete list lacks the key"] * outcome.missing_key
        place = f"after step {outcome.after}" if outcome.after else "on the first page"
        yield f"{outcome.code}: {place}, {' or '.join(signs)}"
