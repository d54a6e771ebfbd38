"""Lists the tools, and turns the reply to a tool call into a result."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from lodemap.cli.calls.messages import Invocation, Reply
from lodemap.domain.errors import LodemapError
from lodemap.domain.fence import fenced


def tool_server(
    instructions: str,
    listed: list[dict[str, Any]],
    call: Callable[[ServerRequestContext[Any], Invocation, bool], Awaitable[Reply]],
) -> Server[Any]:
    """`call` is told whether the tool may be run again after a crash."""
    tools = {each["name"]: types.Tool.model_validate(each) for each in listed}

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"No such tool. There are {', '.join(tools)}.")
        invocation = Invocation(params.name, params.arguments or {}, "tool")
        return _result(params.name, await call(context, invocation, bool(tools[params.name].annotations)))

    return Server(
        "lodemap",
        version=version("lodemap"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(tool: str, reply: Reply) -> types.CallToolResult:
    try:
        answer = reply.answer(dict[str, Any])
    except LodemapError as error:
        words = f"Error: {error.message}\nHint: {error.hint}"
        return types.CallToolResult(content=[types.TextContent(text=words)], is_error=True)
    # A client shows its model one form or the other, so neither repeats the other within itself.
    words = answer.pop("text", None)
    if reply.notices:
        answer["notices"] = reply.notices
    text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    if words:
        text = "\n".join([*reply.notices, fenced(words, f"the {tool} tool")])
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=answer)
