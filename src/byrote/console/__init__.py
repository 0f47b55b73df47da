"""The ways to reach an operator: a web page with its HTTP interface, and a terminal prompt."""

from byrote.console.prompt import Prompt
from byrote.console.server import Console

__all__ = ["Console", "Prompt"]
