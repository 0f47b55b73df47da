"""The one model and tool loop. It is handed its tools as values."""

from byrote.harness.endpoint import Model, connect
from byrote.harness.loop import run
from byrote.harness.toolbox import FATAL, Toolbox
from byrote.harness.values import Call, Counts, Episode, Finish, Policy, Tool, Turn

__all__ = [
    "FATAL",
    "Call",
    "Counts",
    "Episode",
    "Finish",
    "Model",
    "Policy",
    "Tool",
    "Toolbox",
    "Turn",
    "connect",
    "run",
]
