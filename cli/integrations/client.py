"""What Lodemap needs to know of an agent or editor. Each has a subclass in `clients/`.

Every hook imports this and its client's module, so neither imports anything slow.
"""

import os

from lodemap.ingest.hooks.clients import TRIAL, read_event, text_in, unpacked
from lodemap.ingest.hooks.quick_json import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from lodemap.cli.integrations.parts import IntegrationPart, Setup

    Event = dict[str, Any]

USUAL_EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "write",
    "PostToolUse": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
# Cursor refuses a tool whose hook says less. Its own approvals come afterwards.
CURSOR_GO_ON = '{"permission":"allow"}'


class Client:
    """The defaults are Claude Code's contract, which most others follow."""

    name = ""
    title = ""
    program = ""
    """The command that starts it."""
    events: dict[str, str] = {}
    """The events that get a hook, each with the kind of record that it makes."""
    tools: dict[str, str] = {}
    """Its names for the tools of `ingest/hooks/tools.py`."""
    arguments: dict[str, str] = {}
    """Likewise for their arguments."""
    uses_powershell = False
    """On Windows, for the commands of its model."""
    takes_context_at_prompt = takes_context_before_tools = True
    """If not, the context comes with the next tool's result."""
    notice = ""
    """What the user must still do once the hooks are installed."""

    def folder(self, setup: "Setup") -> "Path":
        """Where its settings are."""
        return setup.user / f".{self.name}"

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        raise NotImplementedError

    def is_present(self, setup: "Setup") -> bool:
        return self.folder(setup).is_dir() or setup.has_program(self.program)

    def read(self, given: "Event") -> "Event | None":
        """The record of one of its events, or None if that says nothing."""
        event = text_in(given, "hook_event_name")
        session = text_in(given, "conversation_id", "session_id")
        if not event or not session:
            raise ValueError("it names no event or no session")
        kind = "trial" if event == TRIAL else self.events.get(event)
        if not kind:
            return None
        given = given | {"session_id": session} | (self._call(given) if kind in ("write", "tool") else {})
        translated = given if kind == "trial" else self.translate(kind, given)
        return translated and read_event(self.name, kind, translated)

    def translate(self, kind: str, given: "Event") -> "Event | None":
        """An event in Claude Code's words, or None to ignore it. Its tool and arguments already are."""
        return given

    def reply(self, event: str, context: str) -> str:
        """What the hook prints. It holds no decision, so the client's own permissions stay in force."""
        output = {"hookEventName": event, "additionalContext": context}
        return dumps({"hookSpecificOutput": output}) if context else ""

    def ruling(self, event: str, decision: str, reason: str) -> str:
        """What the hook prints to stop a write."""
        output = {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason}
        return dumps({"hookSpecificOutput": output})

    def calls_our_tool(self, given: "Event") -> bool:
        """Whether the event only announces a call of the MCP server, which needs to know the folder."""
        return False

    def histories(self, setup: "Setup") -> "list[Path]":
        """The files, or folders of them, in which it keeps past sessions."""
        return []

    def wrote(self, file: "Path", opening: bytes) -> bool:
        """Whether `past_events` reads a file that begins so."""
        return False

    def stored_rows(self, file: "Path") -> "Iterator[bytes]":
        """A history's rows, each a JSON object."""
        with open(file, "rb") as lines:
            yield from lines

    def past_events(self, row: "Event", session: "Event") -> "Iterator[Event]":
        """The events that its hooks would have sent for a row, each with its `timestamp`.

        `session` lasts from row to row, and holds `file` at first. Its fields are added to each event.
        """
        raise NotImplementedError

    def _call(self, given: "Event") -> "Event":
        name, arguments = text_in(given, "tool_name"), unpacked(given.get("tool_input"))
        name = self.tools.get(name, name)
        if name in ("Bash", "Shell") and self.uses_powershell and os.name == "nt":
            name = "PowerShell"
        if isinstance(arguments, str) and "*** Begin Patch" in arguments:
            arguments = {"command": arguments}
        if isinstance(arguments, dict):
            arguments = {self.arguments.get(key, key): value for key, value in arguments.items()}
        return {"tool_name": name, "tool_input": arguments}
