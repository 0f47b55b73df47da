"""Start, and end, each way of teaching."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, Self, TypedDict, cast, get_args
from urllib.parse import urlsplit

from byrote.capability.bindings import as_text, bind, canonical, layered
from byrote.capability.schema import Call, Input, InputType, checked_name, checked_slug
from byrote.capability.values import ValueType
from byrote.errors import ByroteError, Stop, UsageError
from byrote.guard.budget import Meter
from byrote.guard.policy import checked_address, checked_url
from byrote.locate.template import Context, hole
from byrote.screen.schemes import surface_of
from byrote.screen.words import signs_out
from byrote.session.pool import Engine
from byrote.session.session import Session
from byrote.session.site import Site
from byrote.teach.assisting import Assistant
from byrote.teach.drive import Drive
from byrote.teach.entering import template_for
from byrote.teach.journal import Journal
from byrote.teach.placing import profile_for, templated_url
from byrote.teach.prove import Prover
from byrote.teach.recording import Recorder, WithHelp
from byrote.teach.saving import Saved
from byrote.teach.view import View
from byrote.workspace.asynchronous import EngineChoice, engine_for
from byrote.workspace.folder import STATE
from byrote.workspace.operators import HandoffChoice

if TYPE_CHECKING:
    from byrote.workspace.asynchronous import AsyncWorkspace

_TYPES = (*get_args(ValueType), "file")
_TYPE_OF = {bool: "boolean", int: "integer", Decimal: "decimal", float: "decimal", date: "date"}
_UNHURRIED = {"steps": "1000", "seconds": "86400"}  # someone is watching each step of a drive


class Setting(TypedDict, total=False):
    secrets: Sequence[str]
    allow_writes: bool
    optional: Sequence[str]  # inputs that a caller may leave out
    sensitive: Sequence[str]  # inputs to mask in evidence
    app: str | None
    allow_origins: Sequence[str]
    sign_in_origins: Sequence[str]
    network: Mapping[str, str]
    budget: Mapping[str, str]
    engine: EngineChoice


class Discovery(Setting, total=False):
    model: str | None  # PROVIDER:ID
    observe: Literal["tree", "screenshot", "hybrid"]  # what the model is shown
    expect: Mapping[str, str]  # for each output, `name` or `name:type`, the text that the screen shows
    consts: Mapping[str, str]
    also: Mapping[str, str]
    yes: bool | Callable[[str], bool]  # the explorer may explore another machine; or who to ask
    on_step: Callable[[str], None]
    handoff: HandoffChoice  # who takes over if the teacher is stuck


class Teacher(Protocol):
    """Makes a drive's decisions. Its `str` goes into the capability's provenance."""

    async def teach(self, drive: Drive, save: Callable[[str | None], Awaitable[Saved]]) -> Saved: ...


class AsyncDrive(Drive):
    workspace: "AsyncWorkspace"
    engine: Engine
    first_view: View
    helper: Assistant | None = None  # for a second factor in the proof

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def call(self, name: str, inputs: Mapping[str, str] | None = None) -> dict[str, object]:
        """Run an approved read capability first. Its outputs can then be entered as `{name}`."""
        journal, workspace = self.journal, self.workspace
        callee = workspace.library.approved(name)
        if callee.capability.write_steps:
            raise UsageError("BAD_CALL", f"{name} writes. A capability may call only those that read.")
        known = journal.context.only((*journal.inputs, *journal.called_outputs))
        templates = {n: hole(n) for n in callee.capability.inputs if n in known.values}
        templates |= {n: template_for(text, known, {}) for n, text in (inputs or {}).items()}
        texts = Context({n: bind("string", text, self.formats) for n, text in journal.examples.items()})
        texts.values = known.values | texts.values
        result = await workspace.replay(name, {n: texts.fill(t) for n, t in templates.items()}, self.engine)
        if ending := result.error or result.outcome:
            raise Stop(ending.code, f"In {name}: {ending.message}")
        journal.calls.append(Call(capability=name, inputs=templates))
        for output, spec in callee.capability.outputs.items():
            if output not in journal.inputs:
                journal.called_outputs[output] = spec
                if spec.type != "table":
                    journal.context.values[output] = bind(
                        spec.type, as_text(result.outputs[output]), self.formats
                    )
        return result.outputs

    async def save(
        self,
        name: str,
        description: str | None = None,
        also: Mapping[str, str] | None = None,
        read_back: str | None = None,
    ) -> Saved:
        """Compile, prove and store the task, and end the drive. If that fails, the drive goes on."""
        workspace = self.workspace
        prover = Prover(self, workspace.library, workspace.replayer, self.engine, self.helper)
        try:
            saved = await prover.save(name, description, also or {}, read_back)
        except Stop as stop:
            # The teacher's sign-in worked, so the app may allow each user one session: this drive's.
            way_out = next((n for p in self.screen.pages for n in p.controls if signs_out(n.name)), None)
            if stop.code != "SIGN_IN_FAILED" or way_out is None:
                raise
            await self.act("click", self.refs.of(way_out, self.screen))
            saved = await prover.save(name, description, also or {}, read_back)
        await self.end("success", outputs={"saved": f"{name} v{saved.plan.capability.version}"})
        return saved

    async def stop(self) -> None:
        """End the drive without saving."""
        await self.end("stopped")

    async def fail(self, error: ByroteError) -> None:
        """End the drive on a teacher's error, which is rid of secrets for whoever it is raised to."""
        error.message = self.session.redactor.secrets(error.message)
        await self.end("failure", error={"code": error.code, "message": error.message})

    async def end(self, status: str, **ending: object) -> None:
        if self in self.workspace.drives:
            self.workspace.drives.remove(self)
            self.log.finish(status, **ending)
            await self.session.surface.close()


def _declared(params: Mapping[str, object], setting: Setting) -> tuple[dict[str, Input], dict[str, str]]:
    inputs: dict[str, Input] = {}
    examples: dict[str, str] = {}
    for key, raw in params.items():
        name, _, kind = key.partition(":")
        kind = kind or ("file" if isinstance(raw, Path) else _TYPE_OF.get(type(raw), "string"))
        if kind not in _TYPES:
            raise UsageError("BAD_INPUT", f"There is no type {kind!r}. Use one of: {', '.join(_TYPES)}.")
        value = canonical(checked_name(name, "an input"), cast(InputType, kind), raw)
        if kind != "boolean" and (
            twin := next((n for n, v in examples.items() if v.casefold() == value.casefold()), None)
        ):
            raise UsageError(
                "BAD_INPUT", f"{twin} and {name} have the same example, so they cannot be told apart."
            )
        examples[name] = value
        required, sensitive = name not in setting.get("optional", ()), name in setting.get("sensitive", ())
        inputs[name] = Input(type=cast(InputType, kind), required=required, sensitive=sensitive)
    if unknown := [
        n for n in (*setting.get("optional", ()), *setting.get("sensitive", ())) if n not in inputs
    ]:
        raise UsageError("BAD_INPUT", f"{unknown[0]!r} is not an input. Give it an example with --param.")
    for name in setting.get("secrets", ()):
        if checked_name(name, "a secret") in inputs:
            raise UsageError("BAD_INPUT", f"{name!r} is both an input and a secret. Rename one.")
    return inputs, examples


async def start_drive(
    workspace: "AsyncWorkspace",
    url: str,
    params: Mapping[str, object],
    setting: Setting,
    taught_by: str = "drive",
    goal: str | None = None,
) -> AsyncDrive:
    inputs, examples = _declared(params, setting)
    secrets = tuple(setting.get("secrets", ()))
    direct = engine_for(setting.get("engine", "auto")) == "direct" and surface_of(url) == "web"
    engine: Engine = "direct" if direct else "browser"
    context = Context({name: bind("string", value, layered()) for name, value in examples.items()})
    url = templated_url(checked_address(url, may_run=taught_by != "mcp"), context)
    profile, tenant = profile_for(
        workspace.library,
        url,
        setting.get("app"),
        secrets,
        setting.get("allow_origins", ()),
        setting.get("sign_in_origins", ()),
        setting.get("network", {}),
    )
    site = Site.of(profile, workspace.root / STATE, tenant)
    site.rules.check_inputs(examples)
    redactor, _ = site.redactor(secrets)
    for name, value in examples.items():
        context.values[name] = bind(inputs[name].type, value, layered(site.tenant.formats, profile.formats))
        for spelling in context.values[name].spellings if inputs[name].sensitive else ():
            redactor.add_sensitive(spelling)
    journal = Journal(url, inputs, examples, replace(context, base_url=site.url), secrets, taught_by, goal)
    by_hand = taught_by in ("drive", "record")
    meter = Meter(profile.budget.overridden({**(_UNHURRIED if by_hand else {}), **setting.get("budget", {})}))
    workspace.root.mkdir(parents=True, exist_ok=True)
    session = Session(site, redactor)
    await session.connect(workspace.replayer.pool.opener(engine))
    log = workspace.runs.start("teach", taught_by, redactor)
    log.event("inputs", values=examples, engine=engine if site.surface == "web" else site.surface, url=url)
    drive = AsyncDrive(session, journal, log, meter, setting.get("allow_writes", False), trusted=by_hand)
    drive.workspace, drive.engine = workspace, engine
    workspace.drives.append(drive)
    try:
        drive.first_view = await drive.restart()
    except ByroteError as error:
        await drive.end("failure", error={"code": error.code, "message": error.message})
        raise
    return drive


async def discover(
    workspace: "AsyncWorkspace", name: str, url: str, goal: str, params: Mapping[str, object], how: Discovery
) -> Saved:
    checked_slug(name, "a capability")
    consts, tell = how.get("consts", {}), how.get("on_step", lambda _: None)
    strategy = how.get("observe", "tree")
    if strategy != "tree" and (how.get("expect") or how.get("engine") == "direct"):
        raise UsageError("BAD_USAGE", f"--observe {strategy} needs a model and a browser. Leave it out.")
    teacher: Teacher
    if expect := how.get("expect"):
        from byrote.teach.explore import Explorer

        if how.get("model") or how.get("allow_writes"):
            raise UsageError("BAD_USAGE", "The explorer (--expect) uses no model and never writes. Drop one.")
        require_leave_to_explore(checked_url(url), how.get("yes", False))
        teacher = Explorer(expect, consts, tell)
        how = how | {"budget": {**Explorer.budget, **how.get("budget", {})}}
    else:
        from byrote.teach.model import ModelTeacher

        teacher = ModelTeacher(how.get("model"), workspace.root, consts, tell, strategy)
    operator = workspace.operators.chosen(how.get("handoff", "none"))
    drive = await start_drive(workspace, url, params, how, str(teacher), goal)
    if operator and drive.engine == "browser":
        teacher, drive.helper = WithHelp(teacher.teach, name, operator), Assistant(operator)
    return await _taught(teacher, drive, name, how.get("also"))


async def record(
    workspace: "AsyncWorkspace",
    name: str,
    url: str,
    params: Mapping[str, object],
    handoff: HandoffChoice,
    also: Mapping[str, str] | None,
    setting: Setting,
) -> Saved:
    checked_slug(name, "a capability")
    if (operator := workspace.operators.chosen(handoff)) is None:
        raise UsageError("BAD_USAGE", "Recording needs a person. Use the console or the terminal.")
    drive = await start_drive(workspace, url, params, setting | {"engine": "browser"}, "record")
    drive.helper = Assistant(operator)
    return await _taught(Recorder(name, operator), drive, name, also)


async def _taught(teacher: Teacher, drive: AsyncDrive, name: str, also: Mapping[str, str] | None) -> Saved:
    try:
        return await teacher.teach(drive, lambda description: drive.save(name, description, also))
    except ByroteError as error:
        await drive.fail(error)
        raise
    finally:
        await drive.stop()


def require_leave_to_explore(url: str, yes: bool | Callable[[str], bool]) -> None:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        host = "localhost" if ip_address(host).is_loopback else host
    warning = "The explorer follows links, and nothing can prove a link harmless, so use it on a test copy."
    if host != "localhost" and not (yes is True or (yes and yes(f"{warning} Explore {host}?"))):
        raise UsageError("NOT_CONFIRMED", f"{warning} To explore {host}, pass --yes.")
