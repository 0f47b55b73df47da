"""Keep capabilities working as their apps change: canary checks, and repairs."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Any

from byrote.capability.bindings import as_text, checked_inputs, layered
from byrote.capability.checks import Example
from byrote.capability.files import as_yaml
from byrote.capability.library import Plan
from byrote.capability.profile import Tenant
from byrote.capability.result import Result
from byrote.capability.schema import checked_slug
from byrote.capability.values import read_value
from byrote.errors import ByroteError, Stop, UsageError
from byrote.replay.replayer import Options
from byrote.session.site import Site
from byrote.teach.draft import rebuilt
from byrote.teach.menders import ModelMender, SearchMender
from byrote.teach.qualify import Qualifier
from byrote.teach.repair import Mender, Repair, wording_between
from byrote.teach.saving import Saved, store, with_profile, with_standing

if TYPE_CHECKING:
    from byrote.workspace.asynchronous import AsyncWorkspace

_HARD_INPUTS = {"blank": " ", "malformed": "%'\"<&>;", "oversized": "9" * 2000}


@dataclass
class Check:
    """One capability on one tenant."""

    capability: str
    tenant: str
    runs: int = 0
    passed: int = 0
    p50_ms: float = 0
    stable: bool = True  # the same inputs always gave the same answer, with no recovery
    failures: list[str] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)
    untaught: list[str] = field(default_factory=list)  # what hard inputs led to, other than an outcome
    needs_browser: str | None = None  # why, if the engines were compared and it does


async def check(
    workspace: "AsyncWorkspace", name: str, times: int, hard: bool, options: Options
) -> list[Check]:
    plan, checks = workspace.library.plan(name), []
    examples = workspace.library.checks(name).examples
    for tenant in [options.tenant] if options.tenant else plan.profile.tenants:
        chosen = [example for example in examples if example.tenant in (None, tenant)]
        if not chosen:
            continue
        here = Options(options.engine, tenant, dry_run=True, kind="proof")
        report, timings = Check(name, tenant), []
        for example in chosen:
            results = [
                await workspace.replayer.call(plan, example.inputs, here).result() for _ in range(times)
            ]
            timings += [result.ms for result in results]
            _tally(report, example, results)
        report.p50_ms = round(median(timings), 1)
        if hard and not plan.capability.write_steps:
            report.untaught = await _hard_inputs(workspace, plan, chosen[0], here)
        if options.engine == "auto" and plan.is_web and report.passed == report.runs:
            inputs = [example.inputs for example in sorted(chosen, key=lambda each: bool(each.outcome))]
            standing = await Qualifier(workspace.replayer, plan, here).afresh(
                inputs, plan.standings.get(tenant)
            )
            workspace.library.save_standing(plan, tenant, standing)
            report.needs_browser = standing.why_not
        checks.append(report)
    return checks


def _tally(report: Check, example: Example, results: list[Result]) -> None:
    answers = [(result.status, result.outputs) for result in results]
    report.stable &= all(answer == answers[0] for answer in answers) and not any(
        r.recoveries for r in results
    )
    for result in results:
        failure = _failure(example, result)
        report.runs += 1
        report.passed += failure is None
        drift = (f"step {step.step}: {each}" for step in result.steps for each in step.drift)
        report.drift += [each for each in drift if each not in report.drift]
        if failure and failure not in report.failures:
            report.failures.append(failure)


def _failure(example: Example, result: Result) -> str | None:
    if result.error:
        return f"{result.error.code} at step {result.error.step}: {result.error.message}"
    code = result.outcome and result.outcome.code
    if code != example.outcome:
        return f"Expected {example.outcome or 'success'}, got {code or 'success'}."
    differing = [name for name, text in example.outputs.items() if as_text(result.outputs.get(name)) != text]
    return f"{differing[0]} is not the value in checks.yaml." if differing else None


async def _hard_inputs(
    workspace: "AsyncWorkspace", plan: Plan, example: Example, options: Options
) -> list[str]:
    findings = []
    for name in example.inputs:
        for label, value in _HARD_INPUTS.items():
            try:
                call = workspace.replayer.call(plan, example.inputs | {name: value}, options)
            except UsageError:
                continue  # refused before the app is opened, which is as it should be
            result = await call.result()
            if result.error:
                findings.append(f"{label} {name}: {result.error.code}: {result.error.message[:300]}")
            elif result.status == "success":
                findings.append(f"{label} {name}: the app gave an answer all the same")
    return findings


@dataclass
class Repaired:
    saved: Saved | None  # none if nothing had changed
    diff: str = ""


async def repair(
    workspace: "AsyncWorkspace",
    name: str,
    inputs: Mapping[str, object],
    options: Options,
    model: str | None,
    expect: Mapping[str, str],
    as_tenant: str | None,
) -> Repaired:
    library, plan = workspace.library, workspace.library.plan(name)
    if unknown := [output for output in expect if output not in plan.capability.outputs]:
        raise UsageError("BAD_USAGE", f"{name} has no output {unknown[0]!r}.")

    def mender() -> Mender:
        return ModelMender(model, workspace.root) if model else SearchMender(expect)

    mending = Repair(
        workspace.replayer, inputs, options, mender, lambda each, result: _agrees(each, result, expect)
    )
    mended = await mending.mended(plan)
    if mended.capability == plan.capability:
        return Repaired(None)
    if as_tenant is None:
        provenance = plan.capability.provenance
        proof = (*provenance.proof, f"Mended from v{plan.capability.version}, and replayed.")
        saved = store(library, rebuilt(mended.capability, provenance=rebuilt(provenance, proof=proof)), plan)
        if options.engine != "direct" and plan.is_web:
            standing = await Qualifier(workspace.replayer, saved.plan, options).afresh([inputs])
            saved = with_standing(library, saved, options, standing)
        return Repaired(saved, workspace.diff(name, plan.capability.version))

    site = Site.of(
        plan.profile, workspace.replayer.state_dir, options.tenant, options.url, plan.capability.start
    )
    tenant: Tenant = plan.profile.tenants.get(checked_slug(as_tenant, "a tenant"), site.tenant)
    tenant = rebuilt(tenant, wording=tenant.wording | wording_between(plan, mended))
    profile = rebuilt(plan.profile, tenants=plan.profile.tenants | {as_tenant: tenant})
    reworded = Plan(plan.capability, profile, plan.callees)
    trial = Options(options.engine, as_tenant, dry_run=True, kind="proof")
    result = await workspace.replayer.call(reworded, inputs, trial).result()
    if result.status != "success" or not _agrees(plan, result, expect):
        raise Stop(
            "NOT_MENDED", "More than the wording differs. Repair it without --as-tenant, as a new version."
        )
    texts = [as_yaml(each).splitlines(keepends=True) for each in (plan.profile, profile)]
    path = f"apps/{profile.name}.yaml"
    return Repaired(
        with_profile(library, reworded), "".join(difflib.unified_diff(texts[0], texts[1], path, path))
    )


def _agrees(plan: Plan, result: Result, expect: Mapping[str, str]) -> bool:
    formats = layered(plan.profile.formats, plan.capability.formats)
    for name, text in expect.items():
        kind = plan.capability.outputs[name].type
        try:
            if kind not in ("table", "file") and result.outputs.get(name) != read_value(kind, text, formats):
                return False
        except ByroteError:
            return False
    return True


def inputs_of_run(workspace: "AsyncWorkspace", run_id: str) -> tuple[str, dict[str, Any], str]:
    """The capability, inputs and URL of a recorded run."""
    run = workspace.runs.load(run_id)
    given = next((event.fields for event in run.events if event.type == "inputs"), None)
    if run.kind == "teach" or given is None:
        raise UsageError("BAD_USAGE", f"Run {run_id} is not a replay.")
    inputs = {name: value for name, value in given["values"].items() if "*" not in str(value)}
    return run.name, inputs, given["url"]


def keep_example(
    workspace: "AsyncWorkspace", name: str, inputs: Mapping[str, object], tenant: str | None
) -> None:
    capability = workspace.library.plan(name).capability
    values = checked_inputs(capability, inputs)
    if private := [each for each in values if capability.inputs[each].sensitive]:
        raise UsageError("BAD_INPUT", f"{private[0]} is sensitive, so it is not written to a file for git.")
    workspace.library.add_check(name, Example(inputs=values, tenant=tenant))
