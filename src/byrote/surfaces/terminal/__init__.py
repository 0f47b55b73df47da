"""Green screens over TN3270, and curses, VT and line programs on a pseudo-terminal."""

from importlib.util import find_spec

from byrote.errors import SetupError

if not all(map(find_spec, ("tnz", "pexpect", "pyte", "PIL"))):
    raise SetupError("NO_EXTRA", "Terminal apps need an extra. In the checkout: pip install '.[terminal]'")

from byrote.surfaces.terminal.surface import TerminalSurface

__all__ = ["TerminalSurface"]
