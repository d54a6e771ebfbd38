"""`lodemap mcp`."""

import os

import click


@click.command("mcp")
def mcp_command() -> None:
    """Serve Lodemap's tools to an agent over MCP, on standard input and output.

    One server does for every project. `lodemap integration install` sets it up.

    \b
    Examples:
      lodemap mcp
    """
    from lodemap.cli.mcp.server import serve

    serve(os.getcwd())
