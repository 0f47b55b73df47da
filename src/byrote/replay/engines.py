"""Which engine `auto` starts with, and how long it keeps to the browser after direct has stepped aside."""

import hashlib
from pathlib import Path
from time import time

from byrote.capability.direct import Standing
from byrote.capability.library import Plan
from byrote.capability.profile import DEFAULT_TENANT
from byrote.guard.private import private_dir, write_private
from byrote.session.site import Site, tenant_at

FINAL = ("SIGN_IN_FAILED", "BUSY", "BUDGET")
"""Stops that the browser does not get to try again."""

_FIRST_PAUSE, _LONGEST_PAUSE = 15, 3600  # seconds


def tenant_name(plan: Plan, tenant: str | None, url: str | None) -> str:
    """An address that is no tenant's runs with the default one's settings."""
    tenants = plan.profile.tenants
    name = tenant or (url and tenant_at(url, tenants)) or DEFAULT_TENANT
    return name if name in tenants else next(iter(tenants))


def standing_of(plan: Plan, tenant: str | None, url: str | None) -> Standing | None:
    """None unless the run may start without a browser."""
    if plan.capability.write_steps and not plan.direct_writes:
        return None
    standing = plan.standings.get(tenant_name(plan, tenant, url)) if plan.standings else None
    return None if standing is None or standing.why_not else standing


class BackOff:
    """One odd record costs one second try. A changed app costs fewer and fewer, in every process."""

    def __init__(self, plan: Plan, site: Site) -> None:
        key = f"{plan.capability.name} {plan.capability.version} {site.url}"
        self._path = Path(site.state_dir, "direct", hashlib.sha256(key.encode()).hexdigest()[:16])
        try:
            self._misses, self._until = map(int, self._path.read_bytes().split())
        except (FileNotFoundError, ValueError):
            self._misses = self._until = 0

    @property
    def is_on(self) -> bool:
        return time() < self._until

    def missed(self) -> None:
        pause = min(_FIRST_PAUSE * 2 ** min(self._misses - 1, 10), _LONGEST_PAUSE) if self._misses else 0
        private_dir(self._path.parent)
        write_private(self._path, b"%d %d" % (self._misses + 1, time() + pause))

    def clear(self) -> None:
        if self._misses:
            self._path.unlink(missing_ok=True)
