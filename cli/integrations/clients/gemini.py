"""Gemini CLI."""

from lodemap.cli.integrations.client import Client
from lodemap.ingest.hooks.clients import text_in
from lodemap.ingest.hooks.quick_json import dumps
from lodemap.ingest.hooks.tools import RUNNING, exit_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup

_POLICY_MARK = "# Written by `lodemap integration install --approve`."
_NOT_TYPED = ("<session_context>", "<state_snapshot>", "System: ")


class GeminiCli(Client):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    # PreCompress comes before every call of the model, so it says nothing of a compaction.
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "write",
        "AfterTool": "tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    tools = {
        "read_file": "Read",
        "replace": "Edit",
        "write_file": "Write",
        "grep_search": "Grep",
        "search_file_content": "Grep",
        "glob": "Glob",
        "run_shell_command": "Bash",
    }
    arguments = {"absolute_path": "file_path", "dir_path": "workdir"}
    uses_powershell = True
    takes_context_before_tools = False
    notice = "Gemini CLI runs hooks and MCP servers only in folders that you have trusted."

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("GEMINI_CLI_HOME", "") / ".gemini"

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        folder, server = self.folder(setup), setup.server()
        # It withholds what looks like a credential, unless the server's entry names it.
        server["env"] = {name: f"${name}" for name in setup.SECRET_VARIABLES} | server.get("env", {})
        rules = (
            f'[[rule]]\nmcpName = "lodemap"\ntoolName = "{tool}"\ndecision = "allow"\npriority = 100\n'
            for tool in setup.read_only_tools()
        )
        policy = "\n".join([_POLICY_MARK, *rules])
        return [
            setup.hooks(
                self, folder / "settings.json", setup.grouped_hook(self, timeout=setup.SECONDS * 1000)
            ),
            setup.json_server(folder / "settings.json", "mcpServers", server),
            *setup.skills(folder),
            setup.own_file(setup.APPROVAL, folder / "policies/lodemap.toml", policy, _POLICY_MARK),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        if kind == "prompt":
            prompt = _without_context(text_in(given, "prompt"))
            return given | {"prompt": prompt} if prompt else None
        if kind == "tool":
            result = given.get("tool_response") or {}
            output = text_in(result, "llmContent")
            # It names the status only if that is not 0.
            failed = result.get("error") or (
                given["tool_name"] in RUNNING and exit_status(output, "\nExit Code:")
            )
            return given | {"tool_response": output, "succeeded": not failed}
        return given | {"last_assistant_message": given.get("prompt_response")}

    def ruling(self, event: str, decision: str, reason: str) -> str:
        return dumps({"decision": decision, "reason": reason})

    def histories(self, setup: "Setup") -> "list[Path]":
        return sorted(self.folder(setup).glob("tmp/*/chats/session-*.json*"))

    def wrote(self, file: "Path", opening: bytes) -> bool:
        return b'"projectHash"' in opening

    def stored_rows(self, file: "Path") -> "Iterator[bytes]":
        """Older versions kept a session as one object."""
        return iter([file.read_bytes()]) if file.suffix == ".json" else super().stored_rows(file)

    def past_events(self, row: "Event", session: "Event") -> "Iterator[Event]":
        if "projectHash" in row:
            root = session["file"].parent.with_name(".project_root")
            is_known = root.is_file() and row.get("kind") != "subagent"
            session |= {"session_id": row["sessionId"], "seen": set()}
            session["cwd"] = root.read_text("utf-8").strip() if is_known else ""
        # A message is written again each time that it changes.
        for message in row.get("messages") or row.get("$set", {}).get("messages") or [row]:
            for key, event in _events_of(message):
                if key not in session["seen"]:
                    session["seen"].add(key)
                    yield {"timestamp": message["timestamp"]} | event


def _events_of(message: "Event") -> "Iterator[tuple[str, Event]]":
    content = message.get("displayContent") or message.get("content") or ""
    text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
    if message.get("type") == "user" and not text.startswith(_NOT_TYPED):
        yield message["id"], {"hook_event_name": "BeforeAgent", "prompt": text}
    elif message.get("type") == "gemini" and text and not message.get("toolCalls"):
        yield message["id"], {"hook_event_name": "AfterAgent", "prompt_response": text}
    for call in message.get("toolCalls") or ():
        if call["status"] in ("success", "error"):
            response = (call.get("result") or [{}])[0].get("functionResponse", {}).get("response", {})
            result = {"llmContent": response.get("output"), "error": call["status"] == "error"}
            event = {"hook_event_name": "AfterTool", "tool_name": call["name"], "tool_input": call["args"]}
            yield call["id"], event | {"tool_response": result, "timestamp": call["timestamp"]}


def _without_context(prompt: str) -> str:
    """It puts what hooks have said into the prompt, ours included."""
    first, *rest = prompt.split("<hook_context>")
    return "".join([first, *(each.partition("</hook_context>")[2] for each in rest)]).strip()


CLIENT = GeminiCli()
