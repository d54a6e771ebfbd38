"""Cursor, and its command-line agent."""

from lodemap.cli.integrations.client import CURSOR_GO_ON, Client
from lodemap.ingest.hooks.clients import unpacked
from lodemap.ingest.hooks.quick_json import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class Cursor(Client):
    name, title, program = "cursor", "Cursor", "cursor-agent"
    events = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "write",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "preCompact": "compact",
        "stop": "stop",
        "sessionEnd": "end",
    }
    tools = {"StrReplace": "Edit", "ApplyPatch": "apply_patch", "EditNotebook": "Edit", "ReadFile": "Read"}
    arguments = {"contents": "content", "patch": "command", "input": "command", "target_notebook": "path"}
    uses_powershell = True
    takes_context_at_prompt = takes_context_before_tools = False

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        folder, handler = self.folder(setup), {"command": setup.hook_command(self), "timeout": setup.SECONDS}
        return [
            setup.hooks(self, folder / "hooks.json", lambda event: handler, version=1),
            setup.json_server(folder / "mcp.json", "mcpServers", {"type": "stdio"} | setup.server()),
            *setup.skills(folder),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        if given.get("failure_type") == "permission_denied":
            return None
        root = (given.get("workspace_roots") or ["."])[0]
        return given | {
            "cwd": given.get("cwd") or root,
            "turn_id": given.get("generation_id"),
            "tool_response": given.get("tool_response") or unpacked(given.get("tool_output")),
        }

    def reply(self, event: str, context: str) -> str:
        # An event that could not be read may have been that one.
        if event in ("preToolUse", ""):
            return CURSOR_GO_ON
        onward: dict[str, object] = {"continue": True} if event == "beforeSubmitPrompt" else {}
        return dumps(onward | ({"additional_context": context} if context else {}))

    def ruling(self, event: str, decision: str, reason: str) -> str:
        return dumps({"permission": decision, "agent_message": reason, "user_message": reason})


CLIENT = Cursor()
