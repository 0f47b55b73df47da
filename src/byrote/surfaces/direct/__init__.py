"""Server-rendered pages with no browser: an HTTP client and an HTML parser. No script runs."""

from byrote.surfaces.direct.surface import DirectSurface

__all__ = ["DirectSurface"]
