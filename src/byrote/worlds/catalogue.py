"""The worlds that ship, and those that installed packages add."""

from collections.abc import Sequence
from fnmatch import filter as matching
from functools import cache
from importlib.metadata import entry_points

from byrote.errors import SetupError, UsageError
from byrote.worlds import discovery, replaying
from byrote.worlds.stockroom import stockroom
from byrote.worlds.world import World


@cache
def worlds() -> dict[str, World]:
    found: dict[str, World] = {"stockroom": stockroom, **discovery.WORLDS, **replaying.WORLDS}
    for entry in sorted(entry_points(group="byrote.worlds")):
        if entry.name in found:
            raise SetupError("BAD_PLUGIN", f"Two worlds are named {entry.name!r}. Rename {entry.value}.")
        try:
            found[entry.name] = entry.load()
        except (ImportError, AttributeError) as error:
            message = f"The world {entry.value} did not load: {error}. Mend or uninstall its package."
            raise SetupError("BAD_PLUGIN", message) from None
    return found


def names_matching(patterns: Sequence[str]) -> list[str]:
    """A pattern is a name, a glob such as `replay-*`, or `all`."""
    names = []
    for pattern in patterns:
        if not (matches := matching(worlds(), "*" if pattern == "all" else pattern)):
            raise UsageError(
                "UNKNOWN_WORLD", f"There is no world {pattern!r}. Use all, or: {', '.join(worlds())}."
            )
        names += matches
    return list(dict.fromkeys(names))
