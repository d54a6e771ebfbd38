"""Serves the tools over stdio. It remembers no project: each call finds its own."""

import json
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from lodemap.cli.capture import capture
from lodemap.cli.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from lodemap.cli.resident.client import Died
from lodemap.domain.errors import LodemapError
from lodemap.domain.fence import fenced

_ROOTS_SECONDS = 3


def serve(folder: str) -> None:
    async def run() -> None:
        server = build_server(folder)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def listed_tools(tools: Sequence[Tool] = TOOLS) -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.schema(),
            annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
        )
        for tool in tools
    ]


def named_tool(name: str, tools: Sequence[Tool] = TOOLS) -> Tool:
    tool = next((each for each in tools if each.name == name), None)
    if tool is None:
        raise MCPError(types.INVALID_PARAMS, f"No such tool. There are {', '.join(t.name for t in tools)}.")
    return tool


def build_server(folder: str) -> Server[Any]:
    """A call's project is its argument, or else the client's root, or else the one around `folder`."""

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed_tools())

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = named_tool(params.name)
        place = await _client_folder(context, folder)
        return await anyio.to_thread.run_sync(
            _call, tool, params.arguments or {}, place, abandon_on_cancel=True
        )

    return Server(
        "lodemap",
        version=version("lodemap"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _client_folder(context: ServerRequestContext[Any], otherwise: str) -> str:
    session, roots = context.session, []
    if session.can_send_request and session.client_capabilities and session.client_capabilities.roots:
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError), warnings.catch_warnings():
            # The newest protocol drops roots, but clients still offer them.
            warnings.simplefilter("ignore")
            roots = [url2pathname(urlsplit(str(r.uri)).path) for r in (await session.list_roots()).roots]
    return next(filter(os.path.isdir, roots), otherwise)


def _call(tool: Tool, arguments: dict[str, Any], folder: str) -> types.CallToolResult:
    notes = []
    try:
        line = tool.command_line(arguments)
        line.insert(line.index("--json"), "--by-agent")
        try:
            status, out, errors = capture(line, folder)
        except Died:
            if not tool.read_only:
                raise
            notes.append("Lodemap's resident ended in the middle of this call, and was started again.")
            status, out, errors = capture(line, folder)
    except LodemapError as error:
        return failed(error)
    except Died:
        return _failure(
            "Error: Lodemap's resident ended in the middle of this call.\nHint: Run `lodemap doctor`."
        )
    # A check that finds something exits 1, but has answered.
    if status and not out.startswith("{"):
        return _failure(errors[max(0, errors.find("Error: ")) :].strip() or out)
    return result_of(tool, json.loads(out), notes)


def result_of(tool: Tool, whole: dict[str, Any], notes: list[str]) -> types.CallToolResult:
    answer = tool.trimmed(whole)
    # A client shows its model one form or the other, so neither repeats the other within itself.
    words = answer.pop("text", None)
    if notes:
        answer["notices"] = notes
    text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    if words:
        text = "\n".join([*notes, fenced(words, f"the {tool.name} tool")])
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=answer)


def failed(error: LodemapError) -> types.CallToolResult:
    return _failure(f"Error: {error.message}\nHint: {error.hint}")


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
