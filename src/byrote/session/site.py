"""One tenant of one app: where it is, who signs in, and under which rules."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from byrote.capability.profile import DEFAULT_TENANT, Profile, Tenant
from byrote.errors import UsageError
from byrote.guard.policy import Rules, checked_url, origin_of
from byrote.guard.redact import Redactor
from byrote.guard.secrets import Secrets
from byrote.surfaces.seam import Connection, Gate


@dataclass(frozen=True)
class Site:
    profile: Profile
    tenant: Tenant
    rules: Rules
    secrets: Secrets
    state_dir: Path

    @classmethod
    def of(
        cls,
        profile: Profile,
        state_dir: Path,
        tenant: str | None = None,
        url: str | None = None,
        start: str = "",
    ) -> "Site":
        """`url` stands for the page at `start`. If it is a tenant's, that tenant's restrictions apply."""
        tenants = profile.tenants
        if tenant is not None and url is not None:
            raise UsageError("BAD_USAGE", "Give a tenant or a URL, not both.")
        if tenant is not None and tenant not in tenants:
            raise UsageError("UNKNOWN_TENANT", f"{profile.name} has these tenants: {', '.join(tenants)}.")
        chosen = tenants.get(tenant or DEFAULT_TENANT) or next(iter(tenants.values()))
        if url is not None:
            url = _base_of(checked_url(url), start, chosen.url)
            same = (each for each in tenants.values() if place_of(each.url) == place_of(url))
            chosen = next(same, chosen).model_copy(update={"url": url})
        rules = Rules(chosen.url, profile.policy, chosen.policy)
        return cls(profile, chosen, rules, Secrets(chosen.secrets), state_dir)

    @property
    def url(self) -> str:
        return self.tenant.url

    def redactor(self, names: tuple[str, ...]) -> tuple[Redactor, tuple[str, ...]]:
        """A redactor for these secrets, and their values. A missing one is an error before anything opens."""
        redactor, values = Redactor(), []
        for name in (*names, *filter(None, [self.tenant.network.basic_secret])):
            values.append(self.secrets.get(name))
            redactor.add_secret(name, values[-1])
        return redactor, tuple(values)

    def connection(self, gate: Gate) -> Connection:
        network = self.tenant.network
        password = self.secrets.get(network.basic_secret) if network.basic_secret else ""
        workspace = self.state_dir.parent
        return Connection(
            origins=self.rules.origins,
            gate=gate,
            gate_assets=self.rules.limits_routes,
            basic_auth=(network.basic_user, password) if network.basic_user else None,
            ca_file=workspace / network.ca_file if network.ca_file else None,
            client_certificate=workspace / network.client_certificate if network.client_certificate else None,
            proxy=network.proxy,
            locale=network.locale,
            time_zone=network.time_zone,
        )


def _base_of(url: str, start: str, taught_base: str) -> str:
    """The tenant URL under which a capability's first page is at `url`. Any other URL is a tenant's own."""
    folder = start.partition("?")[0].partition("#")[0].partition("{")[0]
    path = urlsplit(url).path
    if not start or start.startswith(("/", "..")) or not folder or f"/{folder}" not in path:
        return url
    own_page = urlsplit(taught_base).path.rpartition("/")[2]
    return origin_of(url) + path[: path.rindex(f"/{folder}") + 1] + own_page


def place_of(url: str) -> str:
    """One text for every spelling of an installation's address: its origin and folder."""
    folder, _, last = urlsplit(urljoin(url, urlsplit(url).path or "/")).path.rpartition("/")
    is_page = "." in last or last.casefold() in ("", "login", "signin", "home", "index")
    return origin_of(url).replace("//localhost", "//127.0.0.1") + (folder if is_page else f"{folder}/{last}")
