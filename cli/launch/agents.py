"""`lodemap hook` and `lodemap mcp`, which agents run."""

import os
from typing import Annotated, Any

import msgspec

from lodemap.cli.app.operation import Arg
from lodemap.cli.hooks.main import main
from lodemap.cli.integrations.choice import AgentName
from lodemap.cli.manifest import manifest
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command
from lodemap.domain.errors import InvalidInput


@command("hook")
def _hook(
    call: Call,
    client: Annotated[AgentName, Arg(positional=True)],
    home: Annotated[
        str | None, Arg("Stands for LODEMAP_HOME, which a client may not pass on.", "PATH")
    ] = None,
) -> None:
    """Take one of a coding agent's events, as JSON on standard input. It always exits 0.

    `lodemap integration install` has the agent run this; you need not.

    Examples:
      lodemap hook claude < event.json
    """
    main(client, home)


@command("mcp")
def _mcp(
    call: Call,
    text: Annotated[
        bool, Arg("Send no structured results, which an agent would show its model instead.")
    ] = False,
    tool: Annotated[
        str | None,
        Arg("Call one tool, with JSON on standard input, and print its text.", "TOOL", flag="--call"),
    ] = None,
) -> int:
    """Serve Lodemap's tools to an agent over MCP, on standard input and output.

    One server does for every project. `lodemap integration install` sets it up.

    Examples:
      lodemap mcp
    """
    from lodemap.cli.mcp.server import call_once, serve

    if tool is None:
        serve(os.getcwd(), text_only=text)
        return 0
    if tool not in (names := [each["name"] for each in manifest()["tools"]]):
        raise InvalidInput(f"There is no tool {tool[:80]}.", f"There are {', '.join(names)}.")
    try:
        arguments = msgspec.json.decode(call.terminal.stdin.read().strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInput(f"The arguments are not a JSON object: {error}.", 'Send {"task": "…"}.') from error
    words, failed = call_once(tool, arguments, str(call.terminal.folder))
    (call.terminal.notice if failed else call.terminal.say)(words)
    return int(failed)
