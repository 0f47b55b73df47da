"""Teach an outcome by running with inputs that provoke it."""

from collections.abc import Mapping
from dataclasses import replace

from byrote.capability.library import Library
from byrote.errors import Stop, UsageError
from byrote.replay.engines import tenant_name
from byrote.replay.replayer import Options, Replayer
from byrote.teach.draft import rebuilt
from byrote.teach.outcomes import PROBE_GRACE, outcome_from
from byrote.teach.qualify import Qualifier
from byrote.teach.saving import Saved, store, with_standing


async def teach_outcome(
    library: Library, replayer: Replayer, name: str, code: str, inputs: Mapping[str, object], options: Options
) -> Saved:
    """Run with inputs that provoke an outcome, and save what the app said as the next version."""
    if not (code.isascii() and code.isidentifier() and code.isupper() and code[0].isalpha()):
        raise UsageError("BAD_NAME", f"{code!r} cannot name an outcome. Use capitals, as in ACCESS_DENIED.")
    plan = library.plan(name)
    call = replayer.call(
        plan, inputs, replace(options, kind="proof", dry_run=not options.approve, grace=PROBE_GRACE)
    )
    result = await call.result()
    if result.status == "success":
        cause = (
            "reached its write; to send that and learn from the answer, add --yes"
            if result.dry_run
            else "succeeded"
        )
        raise Stop("NO_OUTCOME", f"With these inputs the run {cause}. Give inputs that provoke {code}.")
    if result.outcome and any(known.code == result.outcome.code for known in plan.capability.outcomes):
        raise Stop("NO_OUTCOME", f"These inputs already give {result.outcome.code}.")
    outcome = outcome_from(
        code, result, call.report, plan.capability, call.context.only(plan.capability.inputs)
    )
    if outcome is None:
        cause = result.error.message if result.error else ""
        raise Stop("NO_OUTCOME", f"The app showed no message to know {code} by. {cause}")
    if result.status == "uncertain":  # the teacher has said that this answer is a refusal
        replayer.ledger.resolve(result.run_id, made=False)
    if outcome.message and call.redactor.secrets(outcome.message) != outcome.message:
        raise Stop("NO_OUTCOME", "The app's message holds a secret, so it cannot be stored.")
    outcomes = (*plan.capability.outcomes, outcome)
    saved = store(library, rebuilt(plan.capability, outcomes=outcomes), plan)
    earlier = plan.standings.get(tenant_name(plan, options.tenant, options.url))
    if earlier is None or options.engine == "direct":
        return saved
    standing = await Qualifier(replayer, saved.plan, options).also(earlier, inputs)
    return with_standing(library, saved, options, standing)
