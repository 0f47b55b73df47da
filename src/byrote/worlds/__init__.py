"""Seeded tasks with hidden answers, and their scores. These names are all that a plug-in needs."""

from byrote.guard.gate import ApprovalRequest
from byrote.harness import Call, Tool
from byrote.worlds.world import DECLINE, Declined, Nothing, Scene, Script, World, finish_tool

__all__ = [
    "DECLINE",
    "ApprovalRequest",
    "Call",
    "Declined",
    "Nothing",
    "Scene",
    "Script",
    "Tool",
    "World",
    "finish_tool",
]
