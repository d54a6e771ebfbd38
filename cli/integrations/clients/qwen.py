"""Qwen Code."""

import os

from lodemap.cli.integrations.client import USUAL_EVENTS, Client
from lodemap.ingest.hooks.clients import text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup

_OUR_TOOLS = "mcp__lodemap__"


class QwenCode(Client):
    name, title, program = "qwen", "Qwen Code", "qwen"
    events = USUAL_EVENTS | {"PostToolUseFailure": "tool", "StopFailure": "stop"}
    tools = {
        "read_file": "Read",
        "edit": "Edit",
        "write_file": "Write",
        "notebook_edit": "NotebookEdit",
        "grep_search": "Grep",
        "glob": "Glob",
        "run_shell_command": "Bash",
    }
    arguments = {"absolute_path": "file_path", "directory": "workdir"}
    takes_context_before_tools = False

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("QWEN_HOME", ".qwen")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        settings = self.folder(setup) / "settings.json"
        # Older versions read any timeout as milliseconds, and newer ones still do from 1,000 on.
        options: Event = {"timeout": setup.SECONDS * 1000}
        if os.name == "nt":
            options["shell"] = "powershell"  # It garbles the quotes in what it gives to cmd.exe.
        shown = [_OUR_TOOLS + tool for tool in setup.always_loaded_tools()]
        return [
            setup.hooks(self, settings, setup.grouped_hook(self, **options)),
            setup.json_server(settings, "mcpServers", setup.server()),
            setup.listed("tools", settings, ["tools", "visible"], shown),
            *setup.skills(self.folder(setup)),
            setup.approval(settings, _OUR_TOOLS),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        # It submits an empty prompt with each tool's result.
        if kind == "prompt" and not text_in(given, "prompt").strip():
            return None
        result = given.get("tool_response")
        return given | {
            "prompt": text_in(given, "submitted_prompt", "prompt"),
            # It is only a count of this run's prompts, so a resumed session may repeat it.
            "prompt_id": "",
            "tool_response": text_in(result, "llmContent") if isinstance(result, dict) else result,
        }

    def histories(self, setup: "Setup") -> "list[Path]":
        folder = setup.place("QWEN_RUNTIME_DIR", str(self.folder(setup)))
        return sorted(folder.glob("projects/*/chats/*.jsonl"))

    def wrote(self, file: "Path", opening: bytes) -> bool:
        marks = (b'"role":"user","parts":', b'"systemPayload":', b'"role": "user", "parts":')
        return b'"sessionId"' in opening and any(mark in opening for mark in marks)

    def past_events(self, row: "Event", session: "Event") -> "Iterator[Event]":
        if row["type"] not in ("user", "assistant", "tool_result"):
            return
        session |= {"session_id": row["sessionId"], "cwd": row["cwd"], "timestamp": row["timestamp"]}
        session["agent_id"] = (row.get("agentId") or "subagent") if row.get("isSidechain") else ""
        parts, calls = row["message"]["parts"], session.setdefault("calls", {})
        text = "\n".join(part["text"] for part in parts if "text" in part and not part.get("thought"))
        made = {part["functionCall"]["id"]: part["functionCall"] for part in parts if "functionCall" in part}
        calls |= made
        if (
            row["type"] == "user"
            and row.get("provenance", "real_user") == "real_user"
            and not row.get("subtype")
        ):
            typed = (row.get("systemPayload") or {}).get("displayText")
            yield {"hook_event_name": "UserPromptSubmit", "prompt": typed or text}
        elif row["type"] == "assistant" and text and not made:
            yield {"hook_event_name": "Stop", "last_assistant_message": text}
        for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
            call, response = calls.pop(result["id"], {}), result["response"]
            yield {
                "hook_event_name": "PostToolUseFailure" if "error" in response else "PostToolUse",
                "tool_name": result["name"],
                "tool_input": call.get("args"),
                "tool_response": text_in(response, "output", "error"),
            }


CLIENT = QwenCode()
