"""What callers and senders may ask of the automations."""

import secrets
from collections.abc import Mapping

from byrote.errors import ByroteError, SetupError, Stop, UsageError
from byrote.guard.secrets import Secrets
from byrote.guard.webhooks import signer
from byrote.ledger.ledger import checked_key, key_reused
from byrote.replay.engines import tenant_name
from byrote.service.automations.calls import DISABLED
from byrote.service.automations.definition import Automation, Webhook, automations_of
from byrote.service.automations.deliveries import Delivery, opened, parsed
from byrote.service.automations.firings import Cause, Firings, Underway
from byrote.service.callers.keys import Caller
from byrote.service.fleet.callbacks import allowed
from byrote.service.fleet.revisions import Revision
from byrote.service.fleet.served import Served
from byrote.store.tables import firings

_SHORTEST_SECRET = 16  # characters


class Triggers:
    def __init__(self, served: Served) -> None:
        self._served, self._hub = served, served.hub
        self.firings = Firings(served.hub)

    def listed(self, caller: Caller) -> dict[str, Automation | ByroteError]:
        caller.require("operate")
        revision = self._served.current()
        return {
            name: each for name, each in automations_of(revision).items() if _sees(caller, revision, name)
        }

    def one(self, caller: Caller, name: str) -> Automation | ByroteError:
        if (found := self.listed(caller).get(name)) is None:
            raise _unknown(name)
        return found

    def lack(self, automation: Automation) -> str | None:
        """What this server has yet to be given, for a sound file to work."""
        try:
            if automation.webhook:
                _secret(automation.webhook)
            if automation.notify:
                allowed(automation.notify.url, self._hub.settings)
        except ByroteError as error:
            return error.message
        return None

    def firing(self, caller: Caller, id: str) -> Underway:
        caller.require("operate")
        for firing in self.firings.find(firings.c.id == id):
            if _sees(caller, self._served.current(), firing.automation):
                return firing
        raise UsageError("UNKNOWN_FIRING", f"There is no firing {id!r}. It may be past keeping.")

    def dispatch(self, caller: Caller, name: str, body: bytes, key: str | None) -> Underway:
        caller.require("call")
        caller.require("operate")
        revision = self._served.current()
        if (automation := automations_of(revision).get(name)) is None or not _sees(caller, revision, name):
            raise _unknown(name)
        if isinstance(automation, ByroteError):
            raise Stop(automation.code, automation.message)
        _require_enabled(automation)
        asked = parsed(body := body or b"{}")
        if not (isinstance(asked, dict) and asked.keys() <= {"event"}):
            raise UsageError("BAD_REQUEST", 'The body is {"event": {…}}, or nothing.')
        cause: Cause = "manual", f"{caller.name} {checked_key(key) or secrets.token_hex()}"
        firing, is_new = self.firings.add(name, automation, revision.id, cause, body, by=caller.name)
        if not is_new and self.firings.event(firing) != asked.get("event", {}):
            raise key_reused()
        return firing

    def deliver(
        self, name: str, headers: Mapping[str, str], body: bytes
    ) -> tuple[Delivery, Underway | None, bool]:
        """With its firing, unless it is not wanted, and whether that is new. A stranger is told little."""
        revision = self._served.current()
        if isinstance(automation := automations_of(revision).get(name), ByroteError):
            raise _not_ready()
        if automation is None or automation.webhook is None:
            raise _unknown(name)
        try:
            secret = _secret(automation.webhook)
        except SetupError:
            raise _not_ready() from None
        delivery = opened(automation.webhook, secret, headers, body)
        if delivery.challenge is not None or not delivery.is_wanted:
            return delivery, None, False
        _require_enabled(automation)
        cause: Cause = "webhook", delivery.identity
        return delivery, *self.firings.add(name, automation, revision.id, cause, delivery.content)


def _secret(hook: Webhook) -> str:
    secret = Secrets().get(hook.secret)
    if hook.scheme == "standard":
        signer(secret)
    elif len(secret) < _SHORTEST_SECRET:
        raise SetupError("BAD_SECRET", f"The secret {hook.secret!r} could be guessed. Make it longer.")
    return secret


def _sees(caller: Caller, revision: Revision, name: str) -> bool:
    """A limited key must cover all that the automation may run."""
    if not isinstance(automation := automations_of(revision).get(name), Automation):
        return not caller.is_limited
    plans = map(revision.library.approved, automation.capabilities) if caller.is_limited else ()
    return all(caller.covers(p.capability.name, tenant_name(p, automation.tenant, None)) for p in plans)


def _require_enabled(automation: Automation) -> None:
    if not automation.enabled:
        raise Stop(DISABLED, "This automation is disabled. Set `enabled: true` in its file.")


def _unknown(name: str) -> UsageError:
    return UsageError("UNKNOWN_AUTOMATION", f"There is no such automation as {name!r}. Check its name.")


def _not_ready() -> SetupError:
    return SetupError("NOT_READY", "This automation is not ready. Its entry in /v1/automations says why.")
