"""One worker's go at one firing: from its event to its runs, and from their results to its ending."""

import asyncio
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy.exc import TimeoutError as PoolTimeout

from byrote.capability.result import Said
from byrote.errors import ByroteError, Stop
from byrote.service.automations.calls import DISABLED, WRITTEN, Calls
from byrote.service.automations.definition import Automation
from byrote.service.automations.firings import Ending, Firings, Underway
from byrote.service.automations.state import Values
from byrote.service.automations.templates import MISSING, fill, paths_in, text_of
from byrote.service.fleet.hub import Hub
from byrote.service.log import log

_PASSING = ("DATABASE", "CLAIM_LOST")  # the worker's trouble, not the firing's
_MOST_ATTEMPTS = 10  # at a prompt, since each is paid for
_SLACK_CREDENTIALS = ("token", "response_url", "response_urls")


class Performance:
    def __init__(self, hub: Hub, firing: Underway, automation: Automation) -> None:
        self._hub, self._firing, self._automation = hub, firing, automation
        self._firings, self._calls = Firings(hub), Calls(hub, firing, automation)
        self._values: Values = {}

    async def make(self) -> None:
        """Raises if it must be tried again."""
        firing, calls = self._firing, self._calls
        await asyncio.wait([acting := asyncio.create_task(self._act())])
        status = self._stopped(error) if (error := acting.exception()) else acting.result()
        for result in await calls.settled():
            if result.status == "uncertain":
                status, firing.error = "uncertain", result.error and _said(result.error)
        values = self._values if status == "success" else {}
        try:
            await asyncio.to_thread(
                self._firings.finish, firing, self._automation, status, values, calls.kept
            )
        except Stop as full:
            firing.error = _said(full)
            await asyncio.to_thread(self._firings.finish, firing, self._automation, "failure", {}, calls.kept)

    def _stopped(self, error: BaseException) -> Ending:
        if isinstance(error, PoolTimeout):
            raise error
        if not isinstance(error, ByroteError):
            log.error("Firing %s broke.", self._firing.id, exc_info=error)
            error = Stop("INTERNAL", "byrote itself failed. The worker's log has the details.")
        if error.code in _PASSING:
            raise error
        self._firing.error = _said(error)
        return "skipped" if error.code in (DISABLED, WRITTEN) and not self._firing.runs else "failure"

    async def _act(self) -> Ending:
        scope = await asyncio.to_thread(self._scope)
        inputs = self._filled(self._automation.inputs, scope)
        if name := self._automation.capability:
            plan = self._calls.plan(name)
            for each, spec in plan.capability.inputs.items():
                if spec.type == "string" and (text := text_of(inputs.get(each))):
                    inputs[each] = text
            result = await self._calls.result(plan, inputs)
            if cause := result.error or result.outcome:
                self._firing.error = _said(cause)
                return result.status
            scope["outputs"] = result.outputs
        else:
            await self._prompt(scope, inputs)
        cursors = {path for template in self._automation.inputs.values() for path in paths_in(template)}
        for key, value in self._filled(self._automation.remember, scope).items():
            if value not in (None, "") or f"state.{key}" not in cursors:
                self._values[key] = _storable(value)
        return "success"

    async def _prompt(self, scope: dict[str, Any], inputs: dict[str, Any]) -> None:
        from byrote.service.automations.prompting import Prompted

        if self._firing.attempt > _MOST_ATTEMPTS:
            raise Stop("WORKER_LOST", f"{_MOST_ATTEMPTS} workers stopped during this firing. See their logs.")
        await asyncio.to_thread(self._calls.require_enabled)
        hook, event = self._automation.webhook, scope["event"]
        if hook and hook.scheme == "slack" and isinstance(event, dict):
            event = {name: value for name, value in event.items() if name not in _SLACK_CREDENTIALS}
        told = {"inputs": inputs} if self._automation.inputs else {"event": event}
        prompted = Prompted(self._calls)
        work = await prompted.work(told | {"state": scope["state"], "time": scope["time"]})
        self._firing.answer, self._values = text_of(work.episode.value), prompted.remembered
        if error := work.error or self._calls.strayed:
            raise error

    def _scope(self) -> dict[str, Any]:
        """The same on every attempt, or a recovered firing could come to another write."""
        firing = self._firing
        if firing.state is None:
            with self._hub.database.reading() as connection:
                firing.state = self._automation.state | self._firings.states.read(
                    connection, firing.automation
                )
            self._calls.save()
        at = firing.at.astimezone(ZoneInfo(self._automation.time_zone))
        when = {"date": at.date().isoformat(), "now": at.isoformat(timespec="seconds")}
        return {"event": self._firings.event(firing), "state": firing.state, "time": when}

    @staticmethod
    def _filled(templates: dict[str, str], scope: dict[str, Any]) -> dict[str, Any]:
        values = {name: fill(template, scope) for name, template in templates.items()}
        return {name: value for name, value in values.items() if value is not MISSING}


def _said(cause: ByroteError | Said) -> Said:
    return Said(code=cause.code, message=cause.message)


def _storable(value: Any) -> Any:
    """Numbers as text, so that they stay exact and compare with the file's first values."""
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    return list(map(_storable, value)) if isinstance(value, list) else text_of(value)
