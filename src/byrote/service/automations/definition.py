"""An automation, as it is written in automations/NAME.yaml."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from byrote.capability.bindings import canonical
from byrote.capability.budget import Budget
from byrote.capability.files import parse
from byrote.capability.library import Library
from byrote.capability.schema import Capability, Name, Slug, checked_slug
from byrote.errors import ByroteError, UsageError
from byrote.locate.target import Strict
from byrote.service.automations.templates import fill, paths_in
from byrote.service.fleet.revisions import Revision

UNKNOWN = "unknown"
_TIMES = ("time.date", "time.now")
# Not croniter's R, which each process would draw for itself.
_CRON = re.compile(r"(?:(?![rR]\b)[\w*,/#?-]+(?: +|\Z)){5,6}")


def _quoted(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('put it in quotes, as in "{event.id}"')
    return value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("name a time zone such as Europe/Paris") from None


def _schedule(cron: str) -> str:
    try:
        if _CRON.fullmatch(cron) and croniter(cron, second_at_beginning=True).get_next():
            return cron
    except CroniterError:
        pass
    raise ValueError("give five fields, or six with the seconds first, for a time that will come")


Template = Annotated[str, BeforeValidator(_quoted)]
InEvent = Annotated[str, Field(pattern=r"^event\.[^{}]+$")]
Occasion = Literal["changed", "failed", "always"]


class Webhook(Strict):
    scheme: Literal["hmac", "standard", "slack"]
    secret: Name = Field(description="The secret's name, never the secret.")
    header: str = Field("X-Signature", pattern=r"^[A-Za-z0-9-]+$", description="For hmac.")
    sent_at: InEvent | Literal["unknown"] | None = Field(None, description="For hmac, which signs no time.")
    max_age_seconds: float = Field(300, gt=0, le=86_400)
    id: InEvent | None = Field(None, description="Deliveries that agree here are one event.")
    filter: dict[InEvent, Annotated[tuple[str | None, ...], BeforeValidator(_listed)]] = {}

    @model_validator(mode="after")
    def _fits_its_scheme(self) -> Self:
        if self.scheme == "hmac" and self.sent_at is None:
            raise ValueError(
                "hmac signs only the body, so set sent_at to where that has its time, as in event.created, "
                f"or to {UNKNOWN} to take deliveries of any age"
            )
        if self.scheme != "hmac" and self.model_fields_set & {"header", "sent_at"}:
            raise ValueError("header and sent_at are for the scheme hmac")
        return self


class Notify(Strict):
    url: str
    when: Annotated[tuple[Occasion, ...], BeforeValidator(_listed)] = ("changed", "failed")


class Automation(Strict):
    format: Literal[1]
    description: str = ""
    enabled: bool = True
    cron: Annotated[str, AfterValidator(_schedule)] | None = None
    time_zone: Annotated[str, AfterValidator(_zone)] = "UTC"
    webhook: Webhook | None = None
    capability: Slug | None = None
    prompt: str | None = Field(None, min_length=1)
    tools: tuple[Slug, ...] = Field((), description="The capabilities that a prompt may use.")
    model: str | None = None
    budget: Budget = Budget()
    tenant: Slug | None = None
    inputs: dict[Name, Template] = {}
    repeat_writes: bool = Field(False, description="Each tick makes its write, even if one before made it.")
    state: dict[Name, str | None] = Field({}, description="The first values of its key-value store.")
    remember: dict[Name, Template] = Field({}, description="What to store after a success.")
    notify: Notify | None = None

    @property
    def capabilities(self) -> tuple[str, ...]:
        return (self.capability,) if self.capability else self.tools

    @property
    def takes_turns(self) -> bool:
        """Whether each firing must see what the one before it did."""
        return bool(self.cron or self.state or self.remember)

    def next_tick(self) -> datetime | None:
        if not (self.cron and self.enabled):
            return None
        now = datetime.now(ZoneInfo(self.time_zone))
        return croniter(self.cron, now, second_at_beginning=True).get_next(datetime)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.cron and self.webhook:
            raise ValueError("give cron or webhook, not both")
        if bool(self.capability) == bool(self.prompt) or bool(self.prompt) != bool(self.tools):
            raise ValueError("give either a capability, or a prompt and its tools")
        if self.capability and self.model_fields_set & {"model", "budget"}:
            raise ValueError("model and budget are for a prompt")
        if self.repeat_writes and not self.cron:
            raise ValueError("repeat_writes is for cron")
        if self.notify and self.notify.when == ("changed",) and not (self.state or self.remember):
            raise ValueError("nothing can change unless it is remembered, so add remember")
        known = {*_TIMES, *(f"state.{key}" for key in self.state)}
        given = ["event"] * (not self.cron)
        _require_paths(self.inputs.values(), known, given)
        _require_paths(self.remember.values(), known, given + ["outputs"] * bool(self.capability))
        return self


def _require_paths(templates: Iterable[str], known: set[str], roots: list[str]) -> None:
    for path in _paths(templates):
        if path not in known and path.partition(".")[0] not in roots:
            choices = ", ".join([*(f"{root}.NAME" for root in roots), *sorted(known)])
            raise ValueError(f"{{{path}}} stands for nothing here; use {choices}, or {{{{ for a brace")


def _paths(templates: Iterable[str]) -> list[str]:
    return [path for template in templates for path in paths_in(template)]


@lru_cache(maxsize=8)
def automations_of(revision: Revision) -> dict[str, Automation | ByroteError]:
    """By name. A broken file takes only itself away."""
    found: dict[str, Automation | ByroteError] = {}
    for path in sorted(revision.root.glob("automations/*")):
        try:
            found[path.stem] = read(path, revision.library)
        except ByroteError as error:
            found.setdefault(path.stem, UsageError(error.code, revision.plainly(error.message)))
    return found


def read(path: Path, library: Library) -> Automation:
    checked_slug(path.stem, "an automation")
    if path.suffix != ".yaml":
        raise UsageError("BAD_FILE", f"{path} is not read. Rename it to end in .yaml.")
    automation = parse(Automation, path.read_bytes(), path)
    try:
        for name in automation.capabilities:
            plan = library.approved(name)
            if automation.tenant not in (None, *plan.profile.tenants):
                raise UsageError(
                    "UNKNOWN_TENANT", f"{plan.profile.name} has no tenant {automation.tenant!r}."
                )
        if automation.capability:
            _check_use(automation, plan.capability)
    except ByroteError as error:
        raise UsageError("BAD_FILE", f"{path} cannot be used. {error.message}") from None
    return automation


def _check_use(automation: Automation, capability: Capability) -> None:
    inputs, declared = automation.inputs, capability.inputs
    required = {name for name, spec in declared.items() if spec.required}
    for name in sorted((inputs.keys() - declared.keys()) | (required - inputs.keys())):
        fault = "is missing" if name in declared else "does not exist"
        raise UsageError(
            "BAD_INPUT", f"The input {name!r} {fault}. {capability.name} takes: {_names(declared)}."
        )
    for name, template in inputs.items():
        if declared[name].type == "file" and not re.fullmatch(r"\{event\.[^{}]+\}", template):
            raise UsageError("BAD_INPUT", f"The input {name!r} is a file. Only an event can bring one.")
        if not paths_in(template):
            canonical(name, declared[name].type, fill(template, {}))
    for path in _paths(automation.remember.values()):
        if path.startswith("outputs.") and not _is_output(capability, *path.split(".", 3)[1:]):
            gives = f"{capability.name} gives: {_names(capability.outputs)}. A cell is TABLE.ROW.HEADING."
            raise UsageError("BAD_INPUT", f"There is nothing at {path}. {gives}")
    if (
        automation.cron
        and capability.write_steps
        and not (automation.repeat_writes or _paths(inputs.values()))
    ):
        raise UsageError(
            "BAD_INPUT", "Every tick would make the same write. If that is meant, add `repeat_writes: true`."
        )


def _is_output(capability: Capability, name: str, row: str | None = None, heading: str | None = None) -> bool:
    if (output := capability.outputs.get(name)) is None:
        return False
    in_table = output.type == "table" and row is not None and re.fullmatch(r"-?[0-9]+", row) is not None
    return row is None or (in_table and heading in (None, *output.columns))


def _names(declared: dict[str, Any]) -> str:
    return ", ".join(declared) or "none"
