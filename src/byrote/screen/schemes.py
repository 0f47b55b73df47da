"""Which kind of surface an address leads to."""

import shlex
from typing import Literal

from byrote.errors import UsageError

SurfaceName = Literal["web", "terminal", "desktop"]

SURFACES: dict[str, SurfaceName] = {
    "http": "web",
    "https": "web",
    "tn3270": "terminal",
    "tn3270s": "terminal",
    "term": "terminal",
    "desktop": "desktop",
}
PORTS = {"http": 80, "https": 443, "tn3270": 23, "tn3270s": 992}
"""The schemes that name a server. The others are followed by a command."""
SOLITARY: frozenset[SurfaceName] = frozenset({"desktop"})
"""Their programs hold a file in memory. So runs take turns, and no program is kept between them."""


def surface_of(url: str) -> SurfaceName:
    return SURFACES.get(url.partition(":")[0].lower(), "web")


def command_of(url: str) -> tuple[str, ...]:
    """The program and arguments that an address names, if it names any. No shell reads them."""
    scheme, _, rest = url.partition(":")
    if scheme.lower() in PORTS or scheme.lower() not in SURFACES or rest.startswith("//"):
        return ()
    try:
        return tuple(shlex.split(rest))
    except ValueError as error:
        raise UsageError("BAD_URL", f"The command in {url!r} cannot be read: {error}.") from None
