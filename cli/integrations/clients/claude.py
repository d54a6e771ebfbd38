"""Claude Code. `ingest/tasks/transcripts.py` reads its transcripts."""

import os

from lodemap.cli.integrations.client import CURSOR_GO_ON, USUAL_EVENTS, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup

_OUR_TOOLS = ("mcp__lodemap__", "mcp__plugin_lodemap_lodemap__")


class ClaudeCode(Client):
    name, title, program = "claude", "Claude Code", "claude"
    events = USUAL_EVENTS | {"PostToolUseFailure": "tool", "StopFailure": "stop"}

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("CLAUDE_CONFIG_DIR", ".claude")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        folder = self.folder(setup)
        servers = setup.place("CLAUDE_CONFIG_DIR", "") / ".claude.json"
        entry = setup.grouped_hook(self, also_before=[f"{prefix}.*" for prefix in _OUR_TOOLS])
        return [
            setup.hooks(self, folder / "settings.json", entry),
            setup.json_server(servers, "mcpServers", {"type": "stdio"} | setup.server()),
            *setup.skills(folder),
            setup.approval(folder / "settings.json", _OUR_TOOLS[0]),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        # Cursor also runs the hooks in Claude Code's settings.
        return None if "cursor_version" in given or _is_second_hook() else given

    def reply(self, event: str, context: str) -> str:
        return CURSOR_GO_ON if event == "preToolUse" else super().reply(event, context)

    def calls_our_tool(self, given: "Event") -> bool:
        is_before = given.get("hook_event_name") == "PreToolUse"
        return is_before and str(given.get("tool_name")).startswith(_OUR_TOOLS)

    def histories(self, setup: "Setup") -> "list[Path]":
        return [self.folder(setup) / "projects"]


def _is_second_hook() -> bool:
    """Whether this is the plug-in's hook, and `integration install` has added one as well."""
    if not os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return False
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    try:
        with open(os.path.join(folder, "settings.json"), "rb") as file:
            return any(b"lodemap" in line and b" hook claude" in line for line in file)
    except OSError:
        return False


CLIENT = ClaudeCode()
