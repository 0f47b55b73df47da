"""Desktop programs on Linux, each on a private display, through the accessibility tree."""

from byrote.errors import SetupError

try:
    from byrote.surfaces.desktop.surface import DesktopSurface
except (ImportError, OSError) as missing:  # xcffib loads libxcb
    raise SetupError(
        "NO_EXTRA",
        f"Desktop programs need Linux and an extra ({missing}). In the checkout: pip install '.[desktop]'",
    ) from None

__all__ = ["DesktopSurface"]
