"""The one model and tool loop. It is handed its tools as values."""

from byrote.harness.endpoint import Model, connect
from byrote.harness.loop import run
from byrote.harness.values import Counts, Episode, Finish, Tool, Turn

__all__ = ["Counts", "Episode", "Finish", "Model", "Tool", "Turn", "connect", "run"]
