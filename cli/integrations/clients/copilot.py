"""GitHub Copilot CLI. Given Claude Code's names for events, it sends hooks much the same fields."""

import os
import time

from lodemap.cli.integrations.client import USUAL_EVENTS, Client
from lodemap.ingest.hooks.clients import text_in
from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.tools import RUNNING, exit_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup

_MARK = "hook copilot"
_FLUSH_SECONDS = 2
_LAST_BYTES = 1_000_000


class CopilotCli(Client):
    name, title, program = "copilot", "GitHub Copilot CLI", ""  # `copilot` is also a tool of AWS's.
    events = USUAL_EVENTS | {"PostToolUseFailure": "tool", "PreCompact": "compact"}
    tools = {
        "view": "Read",
        "edit": "Edit",
        "str_replace_editor": "Edit",
        "create": "Write",
        "grep": "Grep",
        "rg": "Grep",
        "glob": "Glob",
        "bash": "Bash",
        "powershell": "PowerShell",
    }
    arguments = {"file_text": "content", "input": "command", "patch": "command"}
    uses_powershell = True

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("COPILOT_HOME", ".copilot")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        import json

        folder, command = self.folder(setup), setup.hook_command(self)
        # It refuses every tool whose hook fails, as ours would once Lodemap was deleted.
        shell = {"powershell": f"{command}; exit 0"} if os.name == "nt" else {"bash": f"{command} || true"}
        handler = {"type": "command", **shell, "timeoutSec": setup.SECONDS}
        hooks = json.dumps({"version": 1, "hooks": {event: [handler] for event in self.events}}, indent=2)
        server = {"type": "stdio"} | setup.server() | {"tools": ["*"]}
        return [
            setup.own_file("hooks", folder / "hooks/lodemap.json", hooks + "\n", _MARK, _installed_command),
            setup.json_server(folder / "mcp-config.json", "mcpServers", server),
            *setup.skills(folder),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        if kind == "stop" and "last_assistant_message" not in given:
            return given | {"last_assistant_message": _last_message(text_in(given, "transcript_path"))}
        if isinstance(arguments := given.get("tool_input"), dict) and arguments.get("command") == "view":
            given = given | {"tool_name": "Read"}
        if kind != "tool" or "tool_result" not in given:
            return given
        output = text_in(given["tool_result"], "text_result_for_llm")
        if given["tool_name"] in RUNNING:
            # One that is still running has no status.
            status = exit_status(output, " with exit code ")
            return given | {"tool_response": output, "succeeded": None if status is None else not status}
        return given | {"succeeded": given["tool_result"].get("result_type") == "success"}

    def reply(self, event: str, context: str) -> str:
        if event == "PreToolUse" or not context:
            return super().reply(event, context)
        return dumps({"additionalContext": context})

    def ruling(self, event: str, decision: str, reason: str) -> str:
        return dumps({"permissionDecision": decision, "permissionDecisionReason": reason})

    def histories(self, setup: "Setup") -> "list[Path]":
        folder = self.folder(setup) / "session-state"
        return sorted([*folder.glob("*/events.jsonl"), *folder.glob("*.jsonl")])

    def wrote(self, file: "Path", opening: bytes) -> bool:
        return b'"session.start"' in opening[:100]

    def past_events(self, row: "Event", session: "Event") -> "Iterator[Event]":
        kind, data = row["type"], row["data"]
        session |= {
            "timestamp": row["timestamp"],
            "agent_id": row.get("agentId") or data.get("parentToolCallId"),
        }
        if kind == "session.start":
            session |= {
                "session_id": data["sessionId"],
                "cwd": data.get("context", {}).get("cwd"),
                "calls": {},
            }
        elif kind in ("session.resume", "session.context_changed"):
            session["cwd"] = data.get("context", data).get("cwd") or session["cwd"]
        elif kind == "user.message" and data.get("source", "user") == "user":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": data["content"]}
        elif kind == "assistant.message" and data.get("content") and not data.get("toolRequests"):
            yield {"hook_event_name": "Stop", "last_assistant_message": data["content"]}
        elif kind == "abort":
            yield {"hook_event_name": "Stop", "last_assistant_message": "", "status": "aborted"}
        elif kind == "tool.execution_start":
            session["calls"][data["toolCallId"]] = {
                "tool_name": data["toolName"],
                "tool_input": data.get("arguments"),
            }
        elif kind == "tool.execution_complete" and data["success"]:
            result = {"result_type": "success", "text_result_for_llm": data.get("result", {}).get("content")}
            call = session["calls"].pop(data["toolCallId"], {})
            yield {"hook_event_name": "PostToolUse", "tool_result": result} | call


def _installed_command(text: str) -> str:
    handler = loads(text)["hooks"]["Stop"][0]
    return text_in(handler, "bash", "powershell").removesuffix("; exit 0").removesuffix(" || true")


def _last_message(transcript: str) -> str:
    """Its hook is not told the closing message, which reaches the transcript a moment later."""
    give_up = time.monotonic() + _FLUSH_SECONDS
    try:
        while (message := _closing_message(transcript)) is None and time.monotonic() < give_up:
            time.sleep(0.02)
    except OSError:
        return ""
    return message or ""


def _closing_message(transcript: str) -> str | None:
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _LAST_BYTES))
        whole_lines = file.read().split(b"\n")[:-1]
    for line in reversed(whole_lines):
        if line.startswith(b'{"type":"user.message"'):
            break
        if line.startswith(b'{"type":"assistant.message"'):
            data = loads(line.decode(errors="replace"))["data"]
            return None if data.get("toolRequests") else text_in(data, "content")
    return None


CLIENT = CopilotCli()
