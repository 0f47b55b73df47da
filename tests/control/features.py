"""The feature map, which is read from the recipes themselves."""

import re
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import import_module

import pytest

from tests.control.processes import ROOT

DATABASES = ("sqlite", "postgresql")
RECIPES = ROOT / "tests/features"
_SOURCE = "src/byrote/"


@dataclass(frozen=True)
class Feature:
    id: str
    routes: tuple[str, ...]
    files: tuple[str, ...]  # patterns, from the checkout's root
    databases: tuple[str, ...]
    bug: str | None


def features_of(*shared_files):
    """A decorator for recipes that prove these files, given as patterns under src/byrote."""

    def feature(id, *routes, files=(), on=None, bug=None):
        """`on` names its only database. `bug` describes a known one, which makes it an expected failure."""
        patterns = tuple(_SOURCE + each for each in (*shared_files, *files))
        return pytest.mark.feature(Feature(id, routes, patterns, (on,) if on else DATABASES, bug))

    return feature


def recipes():
    """Each recipe's pytest id, and its feature."""
    return [
        (f"{path.relative_to(ROOT)}::{name}", mark.args[0])
        for path in sorted(RECIPES.glob("test_*.py"))
        for name, test in vars(import_module(f"tests.features.{path.stem}")).items()
        if name.startswith("test_")
        for mark in getattr(test, "pytestmark", ())
        if mark.name == "feature"
    ]


def routes():
    """Of the service, as `METHOD /path/{part}`."""
    from byrote.service.api.app import ROUTERS

    return {"POST /mcp", "GET /openapi.json"} | {
        f"{method} {route.path}"
        for router in ROUTERS
        for route in router.routes
        for method in getattr(route, "methods", ())  # a WebSocket has none
    }


def undriven_routes():
    return sorted(routes() - {route for _, feature in recipes() for route in feature.routes})


def matches(route, request):
    pattern = re.sub(r"\{\w+(:path)?\}", lambda part: ".*" if part[1] else "[^/]+", route)
    return re.fullmatch(pattern, request) is not None


def affected_by(paths):
    """The ids for each changed file. Product code that no feature names has none."""
    known = recipes()
    return {
        path: [
            feature.id
            for recipe, feature in known
            if recipe.startswith(f"{path}::") or any(fnmatch(path, pattern) for pattern in feature.files)
        ]
        for path in paths
        if path.startswith((_SOURCE, "tests/features/"))
    }
