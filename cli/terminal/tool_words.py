"""Words a tool's answer for an agent as its command would for a person."""

import inspect
import io
from typing import Any

from lodemap.cli.app.operation import Operation
from lodemap.cli.app.request import Request
from lodemap.cli.calls.registry import load
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.console import Terminal
from lodemap.cli.terminal.declare import WORDINGS


def tool_words(operation: Operation, answer: Any, request: Request, most: int) -> str:
    """No list is longer than `most`. What the command would say on the side comes first."""
    load(f"command {operation.command}")
    shown, said = WORDINGS[operation.name], io.StringIO()
    terminal = Terminal(request.folder, {}, io.StringIO(), said, said)
    if shown.lists and len(found := getattr(answer, shown.lists)) > most:
        terminal.notice(f"Showing {most:,} of {len(found):,}.")
        setattr(answer, shown.lists, found[:most])
    offered = {"call": Call(terminal, request), "limit": most}
    taken = inspect.signature(shown.words).parameters
    words = shown.words(answer, **{name: value for name, value in offered.items() if name in taken})
    return said.getvalue() + words
