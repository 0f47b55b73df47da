"""Other people's MCP servers, as tools for the harness."""

import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Literal

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, ValidationError

from byrote.errors import SetupError, Stop, UsageError
from byrote.harness import Tool

_LONGEST_RESULT = 50_000  # characters
_LONGEST_NAME = 64  # that model APIs take
_WAIT_SECONDS = 120


class Entry(BaseModel):
    type: Literal["stdio", "http", "streamable-http"] | None = None
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    disabled: bool = False


class _File(BaseModel):
    mcpServers: dict[str, Entry]


def read_servers(path: Path) -> dict[str, Entry]:
    try:
        servers = _File.model_validate_json(path.read_bytes()).mcpServers
    except OSError as error:
        raise UsageError("BAD_FILE", f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the file"
        raise UsageError("BAD_FILE", f"In {path}, {place}: {problem['msg']}.") from None
    for name, entry in servers.items():
        if bool(entry.command) == bool(entry.url):
            raise UsageError("BAD_FILE", f"In {path}, give {name} either a command or a url.")
        entry.env, entry.headers = _expanded(entry.env), _expanded(entry.headers)
    return {name: entry for name, entry in servers.items() if not entry.disabled}


@asynccontextmanager
async def connected(servers: Mapping[str, Entry]) -> AsyncIterator[list[Tool]]:
    """Each tool is named SERVER__TOOL."""
    stack, tools, silent = AsyncExitStack(), [], False
    try:
        for name, entry in servers.items():
            try:
                tools += await tools_of(await _client(entry, stack), prefix=f"{name}__")
            except* (OSError, MCPError, httpx2.HTTPError, httpx2.InvalidURL):
                silent = True  # raised here, it would come out in a group on Python before 3.11.4
            if silent:
                what = entry.command or "its url and headers"
                raise SetupError("MCP_SERVER", f"The server {name!r} did not answer. Check {what}.")
        yield tools
    finally:
        await stack.aclose()  # not `async with`, under which the clients would wrap our errors in groups


async def tools_of(client: Client, prefix: str = "") -> list[Tool]:
    """Only a tool that its server marks read-only runs without approval."""
    pages: dict[str | None, list[types.Tool]] = {}
    cursor = None
    while cursor not in pages:  # None ends the list. Any other is opaque, even "", and may lead in a circle
        page = await client.list_tools(cursor=cursor)
        pages[cursor], cursor = page.tools, page.next_cursor
    found = {each.name: each for tools in pages.values() for each in tools}
    return [_tool(client, each, prefix) for each in found.values()]


async def _client(entry: Entry, stack: AsyncExitStack) -> Client:
    server: Any
    if entry.command:  # it gets `env` and a few harmless variables, so none of our keys or secrets
        server = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
    else:
        http = httpx2.AsyncClient(headers=entry.headers, timeout=_WAIT_SECONDS)
        server = streamable_http_client(entry.url or "", http_client=await stack.enter_async_context(http))
    return await stack.enter_async_context(Client(server, read_timeout_seconds=_WAIT_SECONDS))


def _tool(client: Client, listed: types.Tool, prefix: str) -> Tool:
    read_only = bool(listed.annotations and listed.annotations.read_only_hint)

    async def run(arguments: dict[str, Any]) -> str:
        try:
            result = await client.call_tool(listed.name, arguments)
        except (MCPError, RuntimeError) as error:  # RuntimeError: a result that breaks its own schema
            doubt = "" if read_only else " It may have made its change, so check before you repeat it."
            raise Stop("TOOL_ERROR", f"The call failed ({error}).{doubt}") from None
        text = "\n".join(map(_text, result.content)) or json.dumps(result.structured_content or "Done.")
        text = text[:_LONGEST_RESULT] + "\n[The rest was cut.]" * (len(text) > _LONGEST_RESULT)
        if result.is_error:
            raise Stop("TOOL_ERROR", text)
        return text

    name = re.sub(r"[^A-Za-z0-9_-]", "_", prefix + listed.name)[-_LONGEST_NAME:]
    return Tool(name, listed.description or listed.name, listed.input_schema, run, read_only)


def _text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{block.type} content, not shown]"


def _expanded(values: Mapping[str, str]) -> dict[str, str]:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise SetupError("MCP_SERVER", f"The servers' file uses {match[0]}. Set that variable.")
        return os.environ[match[1]]

    return {name: re.sub(r"\$\{(\w+)\}", variable, value) for name, value in values.items()}
