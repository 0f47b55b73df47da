"""The browser surface: Chromium, Chrome or Edge, driven over its DevTools pipe."""

from byrote.surfaces.browser.chromium import find_browser
from byrote.surfaces.browser.process import Browser

__all__ = ["Browser", "find_browser"]
