"""Turn a run's report into the result that its caller gets."""

import re
from typing import TYPE_CHECKING, Any

from byrote.capability.bindings import as_text
from byrote.capability.result import Error, Result, Said, Status, WriteEffect, WriteReport
from byrote.errors import ByroteError, Stop
from byrote.replay.job import Job
from byrote.replay.report import Answered, Report, commits_of

if TYPE_CHECKING:
    from byrote.ledger.claim import Repeat


def result_of(job: Job, report: Report, ending: ByroteError | Answered | None) -> Result:
    capability, mask = job.plan.capability, job.redactor.secrets
    effects = dict.fromkeys(commits_of(capability), "not_made") | report.writes
    status: Status = "success"
    fields: dict[str, Any] = {}
    if "uncertain" in effects.values():  # whatever else is known
        status = "uncertain"
    elif ending:
        status = "outcome" if isinstance(ending, Answered) else "failure"
    if ending is None:
        fields["outputs"] = job.redactor.outputs(report.outputs)
    elif status == "outcome":
        fields["outcome"] = Said(code=ending.code, message=mask(ending.message))
    else:
        message = _with_inputs(ending.message, job)
        if {"uncertain", "partial"} & set(effects.values()) and ending.code != "BUSY":
            run_id = report.unsettled_run or report.log.run_id
            message += f" A person must look in the app, then {job.options.settling.format(run_id=run_id)}."
        fields["error"] = Error(code=ending.code, message=mask(message), step=report.at_step)
        if ending.code == "DUPLICATE":
            effects = {}  # "not made" would be true of this run, and false of the write
    return Result(
        status=status,
        run_id=report.log.run_id,
        capability=capability.name,
        version=capability.version,
        engine=job.engine,
        steps=[
            s.model_copy(update={"drift": tuple(map(mask, s.drift))}) if s.drift else s for s in report.steps
        ],
        recoveries=[r.model_copy(update={"message": mask(r.message)}) for r in report.recoveries],
        writes=[WriteReport(step=number, effect=effect) for number, effect in effects.items()],
        dry_run=job.options.dry_run and bool(capability.write_steps),
        ms=report.ms,
        **fields,
    )


def _with_inputs(message: str, job: Job) -> str:
    """Says "1003" for "{member_id}". Not in a proof, whose messages may be kept in the capability's files."""
    if job.options.kind == "proof":
        return message
    specs = job.plan.capability.inputs
    plain = {name: value for name, value in job.inputs.items() if not specs[name].sensitive}
    return re.sub(r"\{(\w+)\}", lambda hole: plain.get(hole[1], hole[0]), message)


def repeated_result(job: Job, report: Report, repeat: "Repeat") -> Result:
    """A key's first result. A run that died left none, so it is rebuilt, without the outputs."""
    if repeat.result is not None:
        return Result.model_validate(repeat.result)
    capability = job.plan.capability
    made: WriteEffect = "verified" if any(r.kind == "read_back" for r in report.recoveries) else "seen"
    report.writes = {
        n: made if repeat.states.get(n) == "made" else "not_made" for n in commits_of(capability)
    }
    report.outputs = dict.fromkeys(capability.outputs)
    partial = Stop("PARTIAL", f"Run {repeat.run_id} made only some of its writes.")
    result = result_of(job, report, partial if "not_made" in report.writes.values() else None)
    return result.model_copy(update={"run_id": repeat.run_id})


def log_result(job: Job, report: Report, result: Result) -> None:
    hidden = {name for name, output in job.plan.capability.outputs.items() if output.sensitive}
    for name in hidden & report.outputs.keys():
        job.redactor.add_sensitive(as_text(report.outputs[name]))
    report.log.finish(
        result.status,
        outputs={name: "***" if name in hidden else value for name, value in result.outputs.items()},
        outcome=result.outcome and result.outcome.model_dump(),
        error=result.error and result.error.model_dump(),
    )
