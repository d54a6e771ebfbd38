"""`lodemap hook` and `lodemap mcp`, which agents run."""

import os
from typing import Annotated

from lodemap.cli.app.operation import Arg
from lodemap.cli.hooks.main import main
from lodemap.cli.integrations.choice import AgentName
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command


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
) -> None:
    """Serve Lodemap's tools to an agent over MCP, on standard input and output.

    One server does for every project. `lodemap integration install` sets it up.

    Examples:
      lodemap mcp
    """
    from lodemap.cli.mcp.server import serve

    serve(os.getcwd(), text_only=text)
