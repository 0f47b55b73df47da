"""Commands for trying byrote out on this machine."""

from typer import Typer

commands = Typer()
