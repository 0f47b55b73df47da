"""Commands that run a capability."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply

if TYPE_CHECKING:
    from byrote.capability.result import Result

commands = Typer()
_EFFECTS = {
    "verified": "made, and read back from the record",
    "seen": "made, by the app's own word; not read back",
    "not_made": "not made",
    "partial": "made, but not as asked",
    "uncertain": "may have been made",
}
_STUCK = "`byrote runs export {run}` shows the screen, and --handoff console lets you finish by hand."
_CHANGED = _STUCK + " If the app has changed, try `byrote repair {run}`."
_NEXT = {  # what only the command line offers
    "DUPLICATE": "--key NEW_KEY makes the write again.",
    "TARGET_NOT_FOUND": _CHANGED,
    "AMBIGUOUS": _CHANGED,
    **dict.fromkeys(("CHECKPOINT", "WRONG_RECORD", "COVERED", "NO_EFFECT", "UNEXPECTED_DIALOG"), _STUCK),
}
_REPEATED = "This key has had its answer, so nothing was sent. That answer was:\n"


def result_text(result: "Result", steps: bool = False) -> str:
    lines = [
        f"{name}: {v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}"
        for name, v in result.outputs.items()
    ]
    if ending := result.error or result.outcome:
        place = f" at step {result.error.step}" if result.error and result.error.step else ""
        lines.append(f"{ending.code}{place}: {ending.message}")
    lines += [f"write of step {write.step}: {_EFFECTS[write.effect]}" for write in result.writes]
    for step in result.steps:
        if steps:
            lines.append(
                f"{step.step:>2}. {step.text} (found by {', '.join(step.found_by) or 'its headings'})"
            )
        lines += [f"drift at step {step.step}: {drift}" for drift in step.drift]
    for recovery in result.recoveries:
        echoes = ending and recovery.message.startswith(ending.message)
        if steps or not (echoes or recovery.kind == "waited"):
            lines.append(f"recovered: {recovery.message}")
    if result.status == "failure" and result.error and result.error.code in _NEXT:
        lines.append(f"next: {_NEXT[result.error.code].format(run=result.run_id)}")
    status = "dry run" if result.dry_run and result.status == "success" else result.status
    if result.run_id:
        lines.append(f"{status} in {result.ms / 1000:.2f} s ({result.engine}), run {result.run_id}")
    return "\n".join(lines)


@commands.command()
def replay(
    name: o.Name,
    param: o.Params = None,
    url: o.Url = None,
    tenant: o.Tenant = None,
    yes: Annotated[bool, Option("--yes", help="Approve this run's write.")] = False,
    ask: o.Ask = "terminal",
    key: Annotated[str | None, Option(help="An idempotency key: the same key never writes twice.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Go up to the write, and stop.")] = False,
    steps: Annotated[
        bool, Option("--steps", help="List each step, the evidence that found its control, and waits.")
    ] = False,
    engine: o.Engine = "auto",
    handoff: o.Handoff = None,
    budget: o.Budget = None,
    headed: o.Headed = False,
) -> Reply:
    """Run the newest approved version of a capability."""
    from byrote.capability.result import EXIT_CODES
    from byrote.evidence.runs import new_run_id

    now = new_run_id(name)  # ids sort by time
    inputs, limits = o.pairs(param, "--param"), o.pairs(budget, "--budget")
    if engine == "auto" and handoff in ("console", "terminal"):
        engine = "browser"  # so that the person gets the very session that stopped
    result = o.in_workspace(
        lambda w: w.replay(
            name,
            inputs,
            engine,
            tenant=tenant,
            url=url,
            key=key,
            yes=yes or o.approver(ask),
            dry_run=dry_run,
            budget=limits,
            handoff=o.handoff_or_default(handoff),
        ),
        headed,
    )
    text = _REPEATED * bool(key and "" < result.run_id < now) + result_text(result, steps)
    return Reply(result.model_dump(mode="json"), text, EXIT_CODES[result.status])


@commands.command()
def allow(
    name: o.Name,
    param: o.Params = None,
    minutes: Annotated[float, Option(min=0, max=10_080, help="How long the approval lasts.")] = 15,
    url: o.Url = None,
    tenant: o.Tenant = None,
) -> Reply:
    """Approve one write with exactly these inputs, for someone else to run."""
    o.workspace().allow(name, o.pairs(param, "--param"), minutes=minutes, tenant=tenant, url=url)
    return Reply(
        {"status": "success"}, f"One run of {name} with these inputs may write, within {minutes:g} minutes."
    )
