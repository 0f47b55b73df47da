"""Learn a balance lookup on the practice app, replay it, and check each answer against the app's own data."""

import asyncio
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from time import monotonic
from typing import Any, Literal

from byrote.capability.explain import signature, step_text
from byrote.capability.result import Result
from byrote.capability.schema import NOT_FOUND
from byrote.cli.output import Reply, say
from byrote.practice import PASSWORD, UNKNOWN_MEMBER, USER, PracticeApp
from byrote.workspace.asynchronous import AsyncWorkspace, EngineChoice

_NAME = "savings_balance"
_GOAL = "Look up a member's savings balance"
_EXAMPLE = "1002"


@dataclass(frozen=True)
class _Case:
    name: str
    title: str
    member: str
    tenant: str = "north"
    expires: bool = False
    handoff: Literal["console", "none"] = "none"


_CASES = (
    _Case("another_member", "Another member", "1003"),
    _Case("unknown_member", "A member who does not exist", UNKNOWN_MEMBER),
    _Case("other_tenant", "The other tenant, with its own wording and layout", "1004", "south"),
    _Case("expired_session", "The session expires on the way", "1007", expires=True),
)


def run_demo(headed: bool, practice_port: int, handoff: bool = False) -> Reply:
    kept = os.environ.get("BYROTE_WORKSPACE")
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    started = monotonic()
    with TemporaryDirectory(prefix="byrote-demo-") as scratch, PracticeApp() as app:
        data = asyncio.run(_perform(app, kept or scratch, headed, handoff))
        commands = _next_commands(_shown_balance(app), f"http://127.0.0.1:{practice_port}/north/", kept)
    data |= {"seconds": round(monotonic() - started, 2), "workspace": kept, "next": commands}
    if wrong := [run["case"] for run in data["replays"] if not run["correct"]]:
        message = f"These did not agree with the app's own data: {', '.join(wrong)}. Run `byrote doctor`."
        error = {"code": "DEMO_FAILED", "message": message, "step": None}
        return Reply({"status": "failure", "error": error, **data}, f"\n{message}", 1)
    lines = [
        f"\nAll {len(data['replays'])} answers agree with the app's own data. "
        f"The demo took {data['seconds']:.1f} s.",
        "\nTo do it yourself, run the first of these in one terminal, and the rest in another:\n",
        *(indent(command, "  ") for command in commands),
    ]
    return Reply({"status": "success", **data}, "\n".join(lines))


def _shown_balance(app: PracticeApp) -> str:
    return f"{app.bank().balance(_EXAMPLE):,.2f}"


async def _perform(app: PracticeApp, folder: str, headed: bool, handoff: bool) -> dict[str, Any]:
    say(f"The practice app, a made-up credit union with frames and no API, is at {app.url()}")
    say(f'\n1. Learn "{_GOAL}", with no model and no key.')
    say(f"   The explorer is told only the sign-in, and that member {_EXAMPLE} has {_shown_balance(app)}.\n")
    async with AsyncWorkspace(folder, headed=headed) as workspace:
        started = monotonic()
        saved = await workspace.discover(
            _NAME,
            app.url(),
            _GOAL,
            {"member_id": _EXAMPLE},
            secrets=["password"],
            consts={"user": USER},
            expect={"balance": _shown_balance(app)},
            on_step=lambda text: say(f"   {text}"),
        )
        seconds, capability = monotonic() - started, saved.plan.capability
        steps = [step_text(step) for step in capability.steps]
        say(f"\n2. Review what it learned in {seconds:.1f} s: {signature(capability)}\n")
        for number, step in enumerate(steps, 1):
            say(f"   {number}. {step}")
        say(f"\n   {' '.join(capability.provenance.proof)}")
        workspace.approve_plan(saved.plan)
        say("   Approved. From here on nothing explores: the steps are replayed.\n\n3. Replay it.")
        replays = [await _replay(workspace, app, case) for case in _CASES]
        if handoff:
            replays += await _hand_over(workspace, app)
    return {
        "capability": _NAME,
        "version": capability.version,
        "steps": steps,
        "discover_seconds": round(seconds, 2),
        "replays": replays,
    }


async def _hand_over(workspace: AsyncWorkspace, app: PracticeApp) -> list[dict[str, Any]]:
    say("\n4. A notice that nobody taught stops a run. Open the link, take over, click OK, and resume.\n")
    app.fault("notice")
    helped = await _replay(workspace, app, _Case("handoff", "A person helps", "1003", handoff="console"))
    if workspace.library.is_approved(workspace.library.plan(_NAME)):
        return [helped]
    workspace.approve(_NAME)
    say("\n5. The demo approves what was learned, and brings the notice back.")
    app.fault("notice")
    return [helped, await _replay(workspace, app, _Case("learned", "Nobody is needed", "1004"))]


async def _replay(workspace: AsyncWorkspace, app: PracticeApp, case: _Case) -> dict[str, Any]:
    if case.expires:
        app.fault("expired")
    engine: EngineChoice = "auto" if case.handoff == "none" else "browser"
    result = await workspace.replay(
        _NAME, {"member_id": case.member}, engine, url=app.url(case.tenant), handoff=case.handoff
    )
    bank = app.bank(case.tenant)
    truth = str(bank.balance(case.member)) if case.member in bank.members else NOT_FOUND
    ending = result.error or result.outcome
    answer = ending.code if ending else result.outputs["balance"]
    recovered = any(recovery.kind == "signed_in_again" for recovery in result.recoveries)
    correct = answer == truth and (recovered or not case.expires)
    verdict = "right" if correct else f"WRONG: the app holds {truth}"
    say(f"\n   {case.title}\n     {_NAME}({case.member}) = {answer}   [{verdict}, {result.ms:.0f} ms]")
    for remark in _remarks(result):
        say(f"     {remark}")
    facts = {"case": case.name, "member_id": case.member, "tenant": case.tenant, "expected": truth}
    return facts | {"correct": correct, "result": result.model_dump(mode="json")}


def _remarks(result: Result) -> list[str]:
    remarks = [ending.message for ending in (result.error, result.outcome) if ending]
    for step in result.steps:
        if step.drift:
            remarks.append(
                f"Step {step.step}: {'; '.join(step.drift)}. Found by: {', '.join(step.found_by)}."
            )
    return remarks + [recovery.message for recovery in result.recoveries]


def _own_command() -> str:
    if shutil.which("byrote"):
        return "byrote"
    if Path(sys.argv[0]).name == "byrote":
        return shlex.quote(sys.argv[0])
    return f"{shlex.quote(sys.executable)} -m byrote"


def _next_commands(balance: str, url: str, kept: str | None) -> list[str]:
    byrote = _own_command()
    secret = f"export BYROTE_SECRET_PASSWORD={PASSWORD}\n"
    replay = f"{byrote} replay {_NAME} --param member_id=1003"
    if kept:
        return [f"{byrote} practice", f"{secret}{replay} --url {url} --workspace {shlex.quote(kept)}"]
    discover = (
        f'{byrote} discover {_NAME} --url {url} \\\n  --goal "{_GOAL}" --param member_id={_EXAMPLE} \\\n'
        f"  --const user={USER} --secret password --expect balance={balance}"
    )
    return [f"{byrote} practice", secret + discover, f"{byrote} approve {_NAME} && {replay}"]
