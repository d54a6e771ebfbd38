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

# By how their names begin. Given a structured result, most show it to the model in place of the text, or too.
_AGENTS = ("claude-code", "claude-ai", "codex", "copilot", "cursor", "gemini-cli", "opencode", "qwen")
_EDITORS = ("visual studio code", "windsurf", "zed")
FOR_AGENT = "lodemap-for-agent"
"""What a sandbox's Lodemap calls itself when it passes on the call of one of those."""

ToolCaller = Callable[
    [ServerRequestContext[Any], Invocation, bool],
    Awaitable[Reply | types.CallToolResult | types.InputRequiredResult],
]


def tool_server(
    instructions: str,
    listed: list[dict[str, Any]],
    call: ToolCaller,
    *,
    text_only: bool = False,
) -> Server[Any]:
    """`call` is told whether the tool may be run again after a crash."""
    tools = {each["name"]: types.Tool.model_validate(each) for each in listed}

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"No such tool. There are {', '.join(tools)}.")
        for_agent = text_only or _is_agent(context)
        invocation = Invocation(params.name, params.arguments or {}, "tool", worded=for_agent)
        reply = await call(context, invocation, bool(tools[params.name].annotations))
        if not isinstance(reply, Reply):
            return reply
        return tool_result(params.name, reply, for_agent)

    return Server(
        "lodemap",
        version=version("lodemap"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _is_agent(context: ServerRequestContext[Any]) -> bool:
    """Over HTTP no session is kept, so in the older protocol only a header says who calls."""
    greeting = context.session.client_params
    header = getattr(context.request, "headers", {}).get("user-agent", "")
    names = (greeting.client_info.name if greeting else "", header)
    return any(name.lower().startswith((*_AGENTS, *_EDITORS, FOR_AGENT)) for name in names)


def tool_result(tool: str, reply: Reply, text_only: bool) -> types.CallToolResult:
    try:
        answer = reply.answer(dict[str, Any])
    except LodemapError as error:
        words = f"Error: {error.message}\nHint: {error.hint}"
        return types.CallToolResult(content=[types.TextContent(text=words)], is_error=True)
    words = answer.pop("text", None)
    if reply.notices:
        answer["notices"] = reply.notices
    text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    if words:
        text = "\n".join([*reply.notices, fenced(words, f"the {tool} tool")])
    elif text_only:
        text = fenced(text, f"the {tool} tool")
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=None if text_only else answer
    )
