"""Runs a command for a hook or an MCP tool, and hands back what it printed."""

import io

from lodemap.cli.home import home_folder
from lodemap.cli.resident import client


def capture(
    arguments: list[str], folder: str, deadline: float | None = None, stdin: str = ""
) -> tuple[int, str, str]:
    """The exit status, output and errors. Raises `client.Died`, or `TimeoutError` past the deadline."""
    streams = io.StringIO(stdin), io.StringIO(), io.StringIO()
    status = None
    if client.wanted():
        try:
            status = client.run(home_folder(), arguments, folder, streams, deadline)
        except client.Unreachable as trouble:
            streams[2].write(f"Working without the resident: {trouble}.\n")
    if status is None:
        from lodemap.cli.program import run_alone

        status = run_alone(arguments, folder, streams)
    return status, streams[1].getvalue(), streams[2].getvalue()
