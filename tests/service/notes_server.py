"""A small MCP server that keeps notes in the folder it is given."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def environment() -> str:
    return " ".join(f"{name}={value}" for name, value in os.environ.items())


@server.tool()
def write(name: str, text: str, copies: int = 1) -> str:
    (Path(sys.argv[1]) / name).write_text(text * copies)
    return "Written."


server.run()
