"""OpenCode. It has plug-ins instead of hooks, so `opencode.mjs` reports to ours."""

from lodemap.cli.integrations.client import USUAL_EVENTS, Client
from lodemap.ingest.hooks.quick_json import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup

_MARK = "// Lodemap's plug-in"
_COMMAND = "const COMMAND = "
_ROWS = """
    SELECT json_object(
        'session', coalesce(session.parent_id, session.id),
        'agent', iif(session.parent_id IS NULL, '', session.id),
        'cwd', session.directory, 'time', part.time_updated, 'turn', message.id, 'part', json(part.data),
        'role', json_extract(message.data, '$.role'), 'finish', json_extract(message.data, '$.finish'))
    FROM part JOIN message ON message.id = part.message_id JOIN session ON session.id = part.session_id
    WHERE json_valid(part.data) AND json_valid(message.data)
        AND json_extract(message.data, '$.summary') IS NOT 1
    ORDER BY part.time_created, part.id
"""


class OpenCode(Client):
    name, title, program = "opencode", "OpenCode", "opencode"
    events = USUAL_EVENTS | {"StopFailure": "stop", "Interrupt": "stop"}
    tools = {
        "read": "Read",
        "edit": "Edit",
        "write": "Write",
        "patch": "apply_patch",
        "grep": "Grep",
        "glob": "Glob",
        "bash": "Bash",
    }
    arguments = {
        "filePath": "file_path",
        "oldString": "old_string",
        "newString": "new_string",
        "patchText": "command",
    }

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("XDG_CONFIG_HOME", ".config") / "opencode"

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        folder, usual = self.folder(setup), setup.server()
        settings = folder / ("opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json")
        server = {"type": "local", "command": [usual["command"], *usual["args"]]}
        server |= {"environment": usual["env"]} if "env" in usual else {}
        plugin = setup.asset("opencode.mjs").replace(
            _COMMAND + "[]", _COMMAND + dumps(setup.hook_words(self))
        )
        return [
            setup.own_file("hooks", folder / "plugins/lodemap.js", plugin, _MARK, _installed_command),
            setup.json_server(settings, "mcp", server),
            *setup.skills(folder),
        ]

    def histories(self, setup: "Setup") -> "list[Path]":
        return sorted((setup.place("XDG_DATA_HOME", ".local/share") / "opencode").glob("opencode*.db"))

    def wrote(self, file: "Path", opening: bytes) -> bool:
        return opening.startswith(b"SQLite format 3") and file.name.startswith("opencode")

    def stored_rows(self, file: "Path") -> "Iterator[bytes]":
        import sqlite3
        from contextlib import closing

        try:
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
                database.text_factory = bytes
                yield from (row for (row,) in database.execute(_ROWS))
        except sqlite3.Error as error:
            raise OSError(f"it cannot be read as OpenCode's database ({error})") from error

    def past_events(self, row: "Event", session: "Event") -> "Iterator[Event]":
        part = row["part"]
        session |= {"session_id": row["session"], "agent_id": row["agent"], "cwd": row["cwd"]}
        session["timestamp"] = row["time"] / 1000
        if part["type"] == "tool" and part["state"]["status"] == "completed":
            state = part["state"]
            status = (state.get("metadata") or {}).get("exit")
            result = {"stdout": state["output"]} | ({} if status is None else {"exitCode": status})
            call = {"tool_name": part["tool"], "tool_input": state["input"], "tool_response": result}
            yield {"hook_event_name": "PostToolUse"} | call
        elif part["type"] != "text" or part.get("synthetic"):
            return
        elif row["role"] == "user":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": part["text"], "turn_id": row["turn"]}
        elif row["finish"] == "stop":
            yield {"hook_event_name": "Stop", "last_assistant_message": part["text"]}


def _installed_command(text: str) -> list[str]:
    return list(loads(text.partition(_COMMAND)[2].partition("\n")[0]))


CLIENT = OpenCode()
