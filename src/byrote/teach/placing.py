"""Decide which app profile a taught task belongs to."""

import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import quote, unquote_plus, urlsplit

from pydantic import ValidationError

from byrote.capability.library import Library
from byrote.capability.profile import DEFAULT_TENANT, KnownScreen, Network, Policy, Profile, Tenant
from byrote.capability.schema import checked_slug
from byrote.capability.steps import Act
from byrote.errors import ByroteError, UsageError
from byrote.guard.kinds import parsed
from byrote.guard.policy import origin_of
from byrote.locate.template import Context, names_in
from byrote.screen.schemes import command_of, surface_of
from byrote.screen.words import plain
from byrote.session.site import Site, place_of, tenant_at
from byrote.teach.journal import Journal

UNNAMED = "app"
_NOT_A_NAME = frozenset({"login", "log", "in", "sign", "on", "home", "welcome", "to", "page"})


def templated_url(url: str, context: Context) -> str:
    """The URL with `{name}` for each path segment or query value that is an example input."""
    if surface_of(url) != "web":
        return url
    origin, _, rest = url.partition("://")[2].partition("/")
    by_text = {binding.text.casefold(): f"{{{name}}}" for name, binding in context.values.items()}
    parts = re.split(r"([/?&=#])", rest)
    parts = [
        part if parts[i + 1 : i + 2] == ["="] else by_text.get(unquote_plus(part).casefold(), part)
        for i, part in enumerate(parts)
    ]
    return f"{url.partition('://')[0]}://{origin}/{''.join(parts)}"


def profile_for(
    library: Library,
    url: str,
    app: str | None,
    secrets: Sequence[str],
    origins: Sequence[str],
    sign_in_origins: Sequence[str],
    network: Mapping[str, str],
) -> tuple[Profile, str]:
    """The profile and tenant to teach under: an existing one for that place, else a new one."""
    profile, tenant = _existing(library, url, app and checked_slug(app, "an app"))
    base = _base_of(url)
    if profile is None:
        profile = Profile(format=1, name=app or UNNAMED, tenants={tenant: Tenant(url=base)})
    elif tenant not in profile.tenants:
        profile = profile.model_copy(update={"tenants": profile.tenants | {tenant: Tenant(url=base)}})
    try:
        reached_by = Network.model_validate(network)
    except ValidationError as error:
        settings = ", ".join(Network.model_fields)
        raise UsageError(
            "BAD_USAGE", f"Bad network setting {error.errors()[0]['loc'][0]!r}. Use: {settings}."
        ) from None
    allowed = Policy(origins=tuple(origins), sign_in_origins=tuple(sign_in_origins))
    return _widened(profile, tenant, secrets, allowed, reached_by), tenant


def _base_of(url: str) -> str:
    """A tenant's URL holds no input. For /crm/members/{id} and /crm/member?id={id}, it is /crm/."""
    if not names_in(url):
        return url
    fixed, keyed, _ = urlsplit(url).path.partition("{")
    return origin_of(url) + "/".join(fixed.split("/")[: -2 if keyed else -1]) + "/"


def _widened(
    profile: Profile, tenant: str, secrets: Sequence[str], allowed: Policy, network: Network
) -> Profile:
    """The profile with the secrets, origins and network settings that a teacher has asked for."""
    policy, own = profile.policy, profile.tenants[tenant]
    origins = {
        "origins": tuple(dict.fromkeys((*policy.origins, *allowed.origins))),
        "sign_in_origins": tuple(dict.fromkeys((*policy.sign_in_origins, *allowed.sign_in_origins))),
    }
    network = own.network.model_copy(update=network.model_dump(exclude_unset=True))
    update = {
        "secrets": tuple(dict.fromkeys((*profile.secrets, *secrets))),
        "policy": policy.model_copy(update=origins),
        "tenants": profile.tenants | {tenant: own.model_copy(update={"network": network})},
    }
    return profile.model_copy(update=update)


def _existing(library: Library, url: str, app: str | None) -> tuple[Profile | None, str]:
    profiles = [profile for profile in library.profiles() if app in (None, profile.name)]
    holders = ((profile, tenant_at(url, profile.tenants)) for profile in profiles)
    near = [(p, name) for p, name in holders if name and origin_of(p.tenants[name].url) == origin_of(url)]
    if near:
        return max(near, key=lambda each: len(place_of(each[0].tenants[each[1]].url)))
    if app and profiles:
        return profiles[0], f"tenant-{len(profiles[0].tenants) + 1}"
    return None, DEFAULT_TENANT


def start_of(url: str, base: str) -> str:
    """A first page, relative to its tenant's URL."""
    if url in (base, base + "/") or command_of(url):
        return ""
    parts = urlsplit(url)
    if surface_of(url) != "web":
        return f"?{parts.query}" * (parts.query != urlsplit(base).query)
    folder = urlsplit(base).path.rpartition("/")[0] + "/"
    path = (parts.path.removeprefix(folder) or "./") if parts.path.startswith(folder) else parts.path or "/"
    return (
        quote(path, safe="/{}%;=@")
        + f"?{parts.query}" * bool(parts.query)
        + f"#{parts.fragment}" * bool(parts.fragment)
    )


def place(
    library: Library, site: Site, journal: Journal, sign_in_at: Callable[[str], tuple[Act, ...]]
) -> tuple[Profile, str]:
    """The profile to save a task under, and its tenant's URL. `sign_in_at` compiles the sign-in for a URL.

    A task shares a stored profile only if that signs in the same way. Another app or user gets a profile of
    its own, so that nothing approved changes.
    """
    taught = site.profile
    tenant = next(name for name, each in taught.tenants.items() if each.url == site.url)
    stored = {profile.name: profile for profile in library.profiles()}
    was_stored = taught.name in stored and not _urls(stored[taught.name]).isdisjoint(_urls(taught))
    others = [p for p in stored.values() if p.sign_in and not (was_stored and p.name == taught.name)]
    if was_stored and _covers(taught.sign_in, sign_in_at(site.url)):
        return taught, site.url
    if was_stored and not taught.sign_in and not _in_use(library, taught.name):
        return taught.model_copy(update={"sign_in": sign_in_at(site.url)}), site.url
    if was_stored or taught.name == UNNAMED:
        for other in others:
            url = other.tenants[tenant].url if tenant in other.tenants else ""
            if origin_of(url) == origin_of(site.url) and _covers(other.sign_in, sign_in_at(url)):
                return _widened(other, tenant, taught.secrets, taught.policy, site.tenant.network), url

    same_app = not was_stored or place_of(_base_of(journal.url)) == place_of(site.url)
    url = site.url if same_app else _base_of(journal.url)
    if not same_app:
        own_tenant = {tenant: site.tenant.model_copy(update={"url": url})}
        taught = taught.model_copy(update={"tenants": own_tenant, "screens": (), "sign_out": ()})
    sign_in = sign_in_at(url)
    stem = taught.name if same_app and taught.name != UNNAMED else _named_after(journal, site, bool(sign_in))
    return taught.model_copy(update={"name": _free_name(stem, stored), "sign_in": sign_in}), url


def with_screens(profile: Profile, screens: Sequence[KnownScreen], sign_out: tuple[Act, ...]) -> Profile:
    fresh = [known for known in screens if all(known.text != old.text for old in profile.screens)]
    return profile.model_copy(
        update={"screens": (*profile.screens, *fresh), "sign_out": profile.sign_out or sign_out}
    )


def _urls(profile: Profile) -> set[str]:
    return {tenant.url for tenant in profile.tenants.values()}


def _in_use(library: Library, app: str) -> bool:
    try:
        return any(library.plan(name).capability.app == app for name in library.names())
    except ByroteError:  # one that cannot be loaded may be its own
        return True


def _covers(stored: tuple[Act, ...], taught: tuple[Act, ...]) -> bool:
    """Whether a stored sign-in enters the same things as one just taught, and may send all that it sent."""

    def entries(steps: tuple[Act, ...]) -> set[tuple[str, str]]:
        typed = (step for step in steps if step.do in ("fill", "select"))
        return {(step.target.field or plain(step.target.name or ""), step.value or "") for step in typed}

    def posts(steps: tuple[Act, ...]) -> list[object]:
        kinds = (parsed(kind) for step in steps for kind in step.sends)
        return [(kind.path, kind.values) for kind in kinds if kind.method != "GET"]

    return entries(stored) == entries(taught) and all(post in posts(stored) for post in posts(taught))


def _named_after(journal: Journal, site: Site, signs_in: bool) -> str:
    """A name from the first page's title, unless that may be a record's."""
    title = (
        journal.first_screen.title if journal.first_screen and (signs_in or not names_in(journal.url)) else ""
    )
    for private in (urlsplit(origin_of(journal.url)).hostname or "", *map(site.secrets.get, journal.secrets)):
        title = title.casefold().replace(private.casefold(), " ")
    found = [word for word in re.findall(r"[a-z]+", title.lower()) if word not in _NOT_A_NAME]
    return "-".join(found[:3])[:40] or UNNAMED


def _free_name(stem: str, taken: Mapping[str, Profile]) -> str:
    return next(
        name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in taken
    )
