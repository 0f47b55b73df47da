"""Decide which app profile a taught task belongs to."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote_plus, urlsplit

from pydantic import ValidationError

from byrote.capability.library import Library
from byrote.capability.profile import DEFAULT_TENANT, KnownScreen, Network, Policy, Profile, Tenant
from byrote.capability.schema import checked_slug
from byrote.capability.steps import Act
from byrote.errors import UsageError
from byrote.guard.policy import origin_of
from byrote.locate.template import Context, names_in
from byrote.screen.words import plain
from byrote.session.site import place_of

UNNAMED = "app"
_NOT_A_NAME = frozenset({"login", "log", "in", "sign", "on", "home", "welcome", "to", "page"})


def templated_url(url: str, context: Context) -> str:
    """The URL with `{name}` for each path segment or query value that is an example input."""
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
    base = url if not names_in(url) else url[: url.partition("{")[0].partition("?")[0].rindex("/") + 1]
    if profile is None:
        profile = Profile(format=1, name=app or UNNAMED, tenants={tenant: Tenant(url=base)})
    elif tenant not in profile.tenants:
        profile = profile.model_copy(update={"tenants": profile.tenants | {tenant: Tenant(url=base)}})
    try:
        reached_by = Network.model_validate(profile.tenants[tenant].network.model_dump() | dict(network))
    except ValidationError as error:
        settings = ", ".join(Network.model_fields)
        raise UsageError(
            "BAD_USAGE", f"Bad network setting {error.errors()[0]['loc'][0]!r}. Use: {settings}."
        ) from None
    policy: Policy = profile.policy
    update = {
        "secrets": tuple(dict.fromkeys((*profile.secrets, *secrets))),
        "policy": policy.model_copy(
            update={
                "origins": tuple(dict.fromkeys((*policy.origins, *origins))),
                "sign_in_origins": tuple(dict.fromkeys((*policy.sign_in_origins, *sign_in_origins))),
            }
        ),
        "tenants": profile.tenants
        | {tenant: profile.tenants[tenant].model_copy(update={"network": reached_by})},
    }
    return profile.model_copy(update=update), tenant


def _existing(library: Library, url: str, app: str | None) -> tuple[Profile | None, str]:
    profiles = [profile for profile in library.profiles() if app in (None, profile.name)]
    near = [
        (len(place), profile, name)
        for profile in profiles
        for name, tenant in profile.tenants.items()
        if origin_of(tenant.url) == origin_of(url) and (place := place_of(tenant.url))
        if (place_of(url) + "/").startswith(place + "/")
    ]
    if near:
        return max(near, key=lambda each: each[0])[1:]
    if app and profiles:
        return profiles[0], f"tenant-{len(profiles[0].tenants) + 1}"
    return None, DEFAULT_TENANT


def start_of(url: str, base: str) -> str:
    """A first page, relative to its tenant's URL."""
    if url == base or url == base + "/":
        return ""
    parts = urlsplit(url)
    folder = urlsplit(base).path.rpartition("/")[0] + "/"
    path = (parts.path.removeprefix(folder) or "./") if parts.path.startswith(folder) else parts.path
    return (
        quote(path, safe="/{}%;=@")
        + f"?{parts.query}" * bool(parts.query)
        + f"#{parts.fragment}" * bool(parts.fragment)
    )


def merged_profile(
    library: Library,
    taught_under: Profile,
    title: str,
    sign_in: tuple[Act, ...],
    sign_out: tuple[Act, ...],
    screens: list[KnownScreen],
) -> Profile:
    """The profile to save. Another sign-in gets a profile of its own, so that nothing approved changes."""
    stored = {profile.name: profile for profile in library.profiles()}
    profile = taught_under
    is_stored = (
        profile.name in stored
        and stored[profile.name].tenants.keys() & profile.tenants.keys()
        and any(
            tenant.url == profile.tenants.get(name, tenant).url
            for name, tenant in stored[profile.name].tenants.items()
        )
    )
    in_use = is_stored and any(library.plan(name).capability.app == profile.name for name in library.names())
    if not (is_stored and profile.sign_in and _same_sign_in(profile.sign_in, sign_in)):
        urls = {tenant.url for tenant in profile.tenants.values()}
        siblings = (p for p in stored.values() if urls & {tenant.url for tenant in p.tenants.values()})
        sibling = next((p for p in siblings if _same_sign_in(p.sign_in, sign_in)), None)
        if sibling and sibling.name != profile.name:
            profile = sibling
        elif (in_use and not sibling) or (not is_stored and profile.name == UNNAMED):
            profile = profile.model_copy(
                update={
                    "name": _free_name(profile.name if is_stored else _slug(title), stored),
                    "sign_in": sign_in,
                }
            )
        else:
            profile = profile.model_copy(update={"sign_in": sign_in})
    fresh = [known for known in screens if all(known.text != old.text for old in profile.screens)]
    return profile.model_copy(
        update={"screens": (*profile.screens, *fresh), "sign_out": profile.sign_out or sign_out}
    )


def _same_sign_in(one: tuple[Act, ...], other: tuple[Act, ...]) -> bool:
    def entries(steps: tuple[Act, ...]) -> set[tuple[str, str]]:
        typed = (step for step in steps if step.value is not None and step.do != "press")
        return {(step.target.field or plain(step.target.name or ""), step.value or "") for step in typed}

    return entries(one) == entries(other)


def _slug(title: str) -> str:
    found = [word for word in re.findall(r"[a-z]+", title.lower()) if word not in _NOT_A_NAME]
    return "-".join(found[:3])[:40] or UNNAMED


def _free_name(stem: str, taken: Mapping[str, Profile]) -> str:
    return next(
        name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in taken
    )
