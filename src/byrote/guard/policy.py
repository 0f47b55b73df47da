"""Enforce an app's policy, and its tenant's restrictions, on inputs, actions and requests."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from byrote.capability.profile import Limit, Policy, Restrictions
from byrote.errors import Stop, UsageError
from byrote.locate.template import names_in
from byrote.screen.model import Node
from byrote.screen.request import INPUT, Request
from byrote.screen.schemes import PORTS, SURFACES, command_of, surface_of

LOOPBACK = ("127.0.0.1", "localhost", "::1")  # the hosts that may be spoken to in clear


@lru_cache(maxsize=256)
def origin_of(url: str) -> str:
    """Scheme, host and port as a browser writes them, or "" for no app's address. A command has a hash."""
    if command := command_of(url):
        return f"{url.partition(':')[0].lower()}://{hashlib.sha256(repr(command).encode()).hexdigest()[:12]}"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in SURFACES or not host or "\\" in parts.netloc:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, PORTS.get(parts.scheme)) else f":{port}")


def checked_url(url: str) -> str:
    if not origin_of(url) or surface_of(url) != "web":
        raise UsageError("BAD_URL", f"{url!r} is not a web address. Give one such as http://127.0.0.1:8000/.")
    if "@" in urlsplit(url).netloc:
        raise UsageError("BAD_URL", "Keep credentials out of the URL. Use --network basic_user=NAME instead.")
    return url


def checked_address(url: str, may_run: bool = False) -> str:
    """The address of any kind of app. Only a teacher's own, or a profile's, `may_run` a command."""
    scheme = url.partition(":")[0].lower()
    if surface_of(url) == "web":
        return checked_url(url)
    if scheme in PORTS:
        if not origin_of(url) or "@" in url:
            raise UsageError("BAD_URL", f"{url!r} is not a host's address. Give {scheme}://HOST:PORT.")
    elif not may_run:
        raise UsageError(
            "BAD_URL",
            "A command is given only when teaching starts, at the command line or in Python. To run "
            "another, add a tenant to the app's profile, and approve the capability again.",
        )
    elif not command_of(url) or names_in(url):
        raise UsageError("BAD_URL", f"Give {scheme}:PROGRAM ARGUMENTS, with no {{input}} among them.")
    return url


class Rules:
    def __init__(self, url: str, policy: Policy, overlay: Restrictions) -> None:
        self.policy = policy
        self._layers = (policy, overlay)
        own = origin_of(checked_address(url, may_run=True))
        self.secret_origins = (own, *(origin_of(checked_url(each)) for each in policy.sign_in_origins))
        self.origins = (*self.secret_origins, *(origin_of(checked_url(each)) for each in policy.origins))
        self.limits_routes = any(layer.routes is not None or layer.deny_routes for layer in self._layers)

    def forbids(self, request: Request) -> str | None:
        """Why this request may not leave, if it may not."""
        origin = origin_of(request.url)
        if origin not in self.origins:
            return f"{origin or 'its address'} is not an allowed origin"
        # A key may be pressed without touching the control that names it.
        untouchable = (pattern for layer in self._layers for pattern in layer.never_touch)
        if request.method == INPUT and any(_fits(request.fields()[0][1], each) for each in untouchable):
            return "the app's policy says never to touch it"
        if not self.limits_routes:
            return None
        parts = urlsplit(request.url)
        # As the server would read it, so that %61dmin, admin;x and a/../admin do not slip by.
        path = posixpath.normpath("/" + re.sub(r";[^/]*", "", unquote(parts.path)).lstrip("/"))
        path += "/" * (parts.path.endswith("/") and path != "/")
        forms = [path, f"{path}?{unquote(parts.query)}"]
        forms += [f"{path}?{name}={value}" for name, value in request.fields()]
        # A denial also covers the other spellings that servers take for the same request.
        methods = {request.method, *(value.upper() for name, value in request.fields() if name == "_method")}
        denied = [*forms, path.removesuffix("/"), path + "/"]
        for layer in self._layers:
            if any(_on_route(route, method, denied) for route in layer.deny_routes for method in methods):
                return "its route is denied by the app's policy"
            listed = layer.routes is None or any(_on_route(r, request.method, forms) for r in layer.routes)
            if not listed and not request.asset:
                return "its route is not among those that the app's policy allows"
        return None

    def check_action(self, verb: str, node: Node) -> None:
        touched = [node]
        if verb == "press" and node.form:  # Enter presses the form's first button
            touched += [control for control in node.form.controls if control.submits][:1]
        elif node.cell is node and node.row:
            touched += [n for n in node.page.nodes[node.index : node.row.end] if n.column == node.column]
        for layer in self._layers:
            if layer.actions is not None and verb not in layer.actions:
                raise Stop("POLICY", f"The app's policy does not allow the action {verb!r}.")
            for pattern in layer.never_touch:
                if any(_fits(" ".join(each.name.split()), pattern) for each in touched):
                    raise Stop("POLICY", f'The app\'s policy says never to touch "{pattern}".')

    def check_inputs(self, inputs: Mapping[str, str]) -> None:
        for layer in self._layers:
            if breach := _breach(layer.limits, inputs):
                raise Stop("POLICY", f"The app's policy does not allow this: {breach}.")

    def approves(self, capability: str, inputs: Mapping[str, str]) -> bool:
        """Whether a standing approval covers this write. A limit on an absent input covers nothing."""
        limits = self.policy.standing_approvals.get(capability)
        return limits is not None and limits.keys() <= inputs.keys() and not _breach(limits, inputs)


def _on_route(route: str, method: str, forms: list[str]) -> bool:
    wanted, _, pattern = route.partition(" ") if not route.startswith(("/", "*")) else ("", "", route)
    return wanted.upper() in ("", method) and any(_fits(form, pattern) for form in forms)


def _fits(text: str, pattern: str) -> bool:
    """In any letter case, with * as the only wildcard."""
    return fnmatchcase(text.casefold(), pattern.strip().casefold().replace("[", "[[]").replace("?", "[?]"))


def _breach(limits: Mapping[str, Limit], inputs: Mapping[str, str]) -> str | None:
    for name, limit in limits.items():
        if name not in inputs:
            continue
        if limit.one_of is not None and inputs[name] not in limit.one_of:
            return f"{name} must be one of {', '.join(limit.one_of)}"
        if limit.min is None and limit.max is None:
            continue
        try:
            number = Decimal(inputs[name])
            # A negative payment is a payment the other way, so with no `min` the cap holds both ways.
            if limit.max is not None and (number if limit.min is not None else abs(number)) > limit.max:
                return f"{name} may be at most {limit.max}"
            if limit.min is not None and number < limit.min:
                return f"{name} must be at least {limit.min}"
        except InvalidOperation:
            return f"{name} must be a plain number"
    return None
