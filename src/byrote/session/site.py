"""One tenant of one app: where it is, who signs in, and under which rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from byrote.capability.profile import DEFAULT_TENANT, Profile, Tenant
from byrote.errors import Stop, UsageError
from byrote.guard.policy import LOOPBACK, Rules, checked_address, origin_of
from byrote.guard.redact import Redactor
from byrote.guard.secrets import Secrets
from byrote.locate.template import Context, escape
from byrote.screen.schemes import SurfaceName, command_of, surface_of
from byrote.session.account import Account
from byrote.surfaces.seam import Connection, Gate


@dataclass(frozen=True)
class Site:
    profile: Profile
    tenant: Tenant
    rules: Rules
    secrets: Secrets
    state_dir: Path
    starts: tuple[tuple[str, str], ...] = ()  # a taught first page, and the one that a caller gave for it
    account: Account = field(default_factory=Account)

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
        starts = {}
        if url is not None:
            checked_address(url, may_run=any(url == each.url for each in tenants.values()))
            chosen = tenants.get(tenant_at(url, tenants) or "", chosen)
            if surface_of(url) != surface_of(chosen.url):
                raise UsageError(
                    "BAD_URL", f"{profile.name} is a {surface_of(chosen.url)} app, and {url} is not."
                )
            if profile.secrets or chosen.network.basic_secret:
                _require_no_downgrade(url, chosen.url)
            base, page = _moved(url, start, chosen.url)
            chosen, starts = chosen.model_copy(update={"url": base}), {start: page}
        rules = Rules(chosen.url, profile.policy, chosen.policy)
        return cls(profile, chosen, rules, Secrets(chosen.secrets), state_dir, tuple(starts.items()))

    @property
    def url(self) -> str:
        return self.tenant.url

    @property
    def surface(self) -> SurfaceName:
        return surface_of(self.url)

    def require_addresses(self) -> None:
        if self.surface != "web":
            raise Stop(
                "UNSUPPORTED", f"A {self.surface} app has no addresses to go to. Use its own controls."
            )

    def page_at(self, start: str, context: Context) -> str:
        """The address of a capability's first page."""
        return urljoin(self.url, context.fill_url(dict(self.starts).get(start, start)))

    def redactor(self, names: tuple[str, ...]) -> tuple[Redactor, tuple[str, ...]]:
        """A redactor for these secrets, and their values. A missing one is an error before anything opens."""
        redactor, values = Redactor(), []
        basic = self.tenant.network.basic_secret
        hidden = (step for step in self.profile.sign_in if step.target.kind == "password")
        passwords = {basic, *(name for step in hidden for name in step.names)}
        for name in (*names, *filter(None, [basic])):
            values.append(self.secrets.get(name))
            redactor.add_secret(name, values[-1], password=name in passwords)
        return redactor, tuple(values)

    def connection(self, gate: Gate) -> Connection:
        network = self.tenant.network
        password = self.secrets.get(network.basic_secret) if network.basic_secret else ""
        workspace = self.state_dir.parent
        return Connection(
            origins=self.rules.origins,
            gate=gate,
            command=command_of(self.url),
            gate_assets=self.rules.limits_routes,
            basic_auth=(network.basic_user, password) if network.basic_user else None,
            ca_file=workspace / network.ca_file if network.ca_file else None,
            client_certificate=workspace / network.client_certificate if network.client_certificate else None,
            proxy=network.proxy,
            locale=network.locale,
            time_zone=network.time_zone,
        )


def _require_no_downgrade(url: str, usual: str) -> None:
    given = urlsplit(url)
    if (urlsplit(usual).scheme, given.scheme) == ("https", "http") and given.hostname not in LOOPBACK:
        raise UsageError(
            "BAD_URL",
            f"The secrets of {usual} would travel to {given.hostname} unencrypted. "
            "Use https, or add that address to the app's profile as a tenant.",
        )


def tenant_at(url: str, tenants: Mapping[str, Tenant]) -> str | None:
    """The tenant whose installation holds this address. The nearest wins, then the one with its query."""
    here, query = place_of(url) + "/", set(urlsplit(url).query.split("&"))

    def nearness(name: str) -> tuple[int, int]:
        own = tenants[name].url
        return len(place_of(own)), len(query & set(urlsplit(own).query.split("&")))

    holders = (name for name, tenant in tenants.items() if here.startswith(place_of(tenant.url) + "/"))
    return max(holders, key=nearness, default=None)


def _moved(url: str, start: str, taught_base: str) -> tuple[str, str]:
    """The tenant's URL and the first page, when `url` stands for the page at `start`.

    A URL that is only an installation's folder, or its front page, keeps `start` beneath it.
    """
    given, taught = urlsplit(url), urlsplit(start)
    front, page = urlsplit(taught_base).path.rpartition("/")[2], given.path.rpartition("/")[2]
    if not start or (page in ("", front) and page != taught.path.rpartition("/")[2]):
        return url, start
    segments, own = (given.path or "/").split("/"), taught.path.removeprefix("./").split("/")
    if taught.path.startswith("/"):
        base, lead = origin_of(url) + urlsplit(taught_base).path, ""
    elif len(own) < len(segments):
        base, lead = origin_of(url) + "/".join([*segments[: -len(own)], front]), "./"
        segments = segments[-len(own) :]
    else:
        return url, start
    # The parts that hold an input stay as they were taught. The rest are the caller's.
    path = [escape(segment) for segment in segments]
    for index in range(-min(len(own), len(path)), 0):
        path[index] = own[index] if "{" in own[index] else path[index]
    keyed = {pair.partition("=")[0]: pair for pair in taught.query.split("&") if "{" in pair}
    pairs = [pair for pair in escape(given.query).split("&") if pair.partition("=")[0] not in keyed]
    query = "&".join([*pairs, *keyed.values()]) if given.query else taught.query
    fragment = taught.fragment if "{" in taught.fragment or not given.fragment else escape(given.fragment)
    return base, lead + "/".join(path) + f"?{query}" * bool(query) + f"#{fragment}" * bool(fragment)


def place_of(url: str) -> str:
    """One text for every spelling of an installation's address: its origin and folder."""
    origin = origin_of(url).replace("//localhost", "//127.0.0.1")
    if surface_of(url) != "web":
        return origin
    folder, _, last = urlsplit(urljoin(url, urlsplit(url).path or "/")).path.rpartition("/")
    is_page = "." in last or last.casefold() in ("", "login", "signin", "home", "index")
    return origin + (folder if is_page else f"{folder}/{last}")
