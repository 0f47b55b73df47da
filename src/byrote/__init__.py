"""Teach a task in a legacy back-office UI once, then call it as a typed function."""

from importlib import import_module
from typing import TYPE_CHECKING

from byrote.errors import ByroteError, SetupError, Stop, UsageError

if TYPE_CHECKING:
    from byrote.capability.result import Result
    from byrote.workspace.asynchronous import AsyncWorkspace
    from byrote.workspace.blocking import Workspace

__all__ = ["AsyncWorkspace", "ByroteError", "Result", "SetupError", "Stop", "UsageError", "Workspace"]

_HOMES = {
    "AsyncWorkspace": "workspace.asynchronous",
    "Result": "capability.result",
    "Workspace": "workspace.blocking",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Imported on first use, so that commands which only talk to a drive start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'byrote' has no attribute {name!r}")
    return getattr(import_module(f"byrote.{_HOMES[name]}"), name)
