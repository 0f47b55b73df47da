"""The harness's tools, served over MCP with the same checks, gate and counts."""

from base64 import b64encode
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from byrote.errors import ByroteError
from byrote.harness import Finish, Toolbox


def tool_server(name: str, instructions: str, toolbox: Toolbox) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed(toolbox))

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await called(toolbox, call)

    return Server(name, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)


def listed(toolbox: Toolbox) -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.schema,
            annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
        )
        for tool in toolbox.tools.values()
    ]


async def called(toolbox: Toolbox, call: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        answer = await toolbox.call(call.name, call.arguments)
    except ByroteError as error:
        return failed(error)
    if isinstance(answer, Finish) and isinstance(answer.value, bytes):
        picture = types.ImageContent(data=b64encode(answer.value).decode(), mime_type="image/jpeg")
        return types.CallToolResult(content=[picture])
    if isinstance(answer, Finish):
        return said(str(answer.value))
    return said(answer.error or answer.result or "Done.", is_error=answer.error is not None)


def failed(error: ByroteError) -> types.CallToolResult:
    return said(f"{error.code}: {error.message}", is_error=True)


def said(text: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
