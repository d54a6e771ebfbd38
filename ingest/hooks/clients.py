"""Turns a hook's event into a record. Each client's module has put the event into Claude Code's words."""

import os
import sys

from lodemap.ingest.hooks.quick_json import loads
from lodemap.ingest.hooks.tools import RUNNING, may_write, redacted, tool_fields
from lodemap.ingest.hooks.unattended import TIMER_SOURCES, is_unattended, was_scheduled
from lodemap.ingest.windows_paths import usual_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TRIAL = "LodemapTrial"
LONGEST_PROMPT = 20_000

_RESULTS = {"StopFailure": "failed", "Interrupt": "cancelled", "error": "failed", "aborted": "cancelled"}


def read_event(client: str, kind: str, given: "dict[str, Any]") -> "dict[str, Any] | None":
    """The record of this kind, or None. All but a `write`, which is never kept, are redacted."""
    agent = text_in(given, "agent_id")
    if agent and kind not in ("tool", "write"):
        return None  # A subagent works within its parent's task.
    fields = _FIELDS[kind](client, text_in(given, "hook_event_name"), given) if kind in _FIELDS else {}
    if fields is None:
        return None
    return {
        "kind": kind,
        "session": f"{client}:{given['session_id'][:200]}",
        "turn": text_in(given, "prompt_id", "turn_id"),
        "agent": agent,
        "folder": os.path.abspath(usual_path(text_in(given, "cwd"))),
        **fields,
    }


def prompt_fields(prompt: str) -> dict[str, object] | None:
    # Claude Code submits the end of a background job as a prompt, though nobody asked for anything.
    if prompt.lstrip().startswith("<task-notification>"):
        return None
    return {"kind": "unattended"} if is_unattended(prompt) else {"text": redacted(prompt, LONGEST_PROMPT)}


def summary_of(message: str) -> str:
    """What is kept of a closing message: its opening, its reasons, and what is left to do."""
    from lodemap.domain.closing import LONGEST_PART, worth_keeping

    parts = worth_keeping(redacted(message, LONGEST_PROMPT))
    return "\n\n".join(part[:LONGEST_PART] for part in parts)


def _start(client: str, event: str, given: "dict[str, Any]") -> dict[str, object]:
    return {"kind": "compact"} if given.get("source") in ("compact", "clear") else {}


def _prompt(client: str, event: str, given: "dict[str, Any]") -> dict[str, object] | None:
    prompt = text_in(given, "prompt")
    if given.get("source") in TIMER_SOURCES or was_scheduled(prompt, text_in(given, "transcript_path")):
        return {"kind": "unattended"}
    fields = prompt_fields(prompt) if given.get("source") != "system" else None
    return fields and fields | {"process": _client_process(client)}


def _tool(client: str, event: str, given: "dict[str, Any]") -> dict[str, object] | None:
    name, arguments = text_in(given, "tool_name"), given.get("tool_input")
    result = given.get("tool_response") or ""
    ok = given.get("succeeded", not event.endswith("Failure"))
    if isinstance(result, dict):
        output = text_in(result, "stdout", "output") + "\n" + text_in(result, "stderr")
        ok = result["exitCode"] == 0 if "exitCode" in result else ok
        if result.get("backgroundTaskId") or result.get("interrupted"):
            ok = None
    else:
        output = text_in(given, "error", "error_message") or str(result)
    if not isinstance(arguments, dict):
        return None
    return tool_fields(name, arguments, output, None if given.get("is_interrupt") and name == "Bash" else ok)


def _write(client: str, event: str, given: "dict[str, Any]") -> dict[str, object] | None:
    name, arguments = text_in(given, "tool_name"), given.get("tool_input")
    paths = may_write(name, arguments) if isinstance(arguments, dict) else None
    if paths is None and name in RUNNING and isinstance(arguments, dict):
        return {"tool": name, "input": arguments, "paths": [], "only_runs": True}
    return None if paths is None else {"tool": name, "input": arguments, "paths": paths}


def _stop(client: str, event: str, given: "dict[str, Any]") -> dict[str, object]:
    result = _RESULTS.get(event) or _RESULTS.get(text_in(given, "status"), "completed")
    return {"result": result, "text": summary_of(text_in(given, "last_assistant_message"))}


_FIELDS = {"start": _start, "prompt": _prompt, "write": _write, "tool": _tool, "stop": _stop}


def text_in(given: "dict[str, Any]", *names: str) -> str:
    for name in names:
        if isinstance(value := given.get(name), str) and value:
            return value
    return ""


def unpacked(value: object) -> object:
    """Some clients send an object as JSON within a string."""
    try:
        return loads(value) if isinstance(value, str) and value.startswith("{") else value
    except ValueError:
        return value


def _client_process(client: str) -> int:
    """The client's process, by whose end a dead session is known; 0 if it cannot be told."""
    if client == "claude" and (told := os.environ.get("CLAUDE_PID", "")).isdigit():
        return int(told)
    if sys.platform != "linux":
        return 0
    process = os.getppid()
    try:
        for _ in range(2):  # There may be a shell between us.
            with open(f"/proc/{process}/stat", "rb") as file:
                name, rest = file.read().partition(b"(")[2].rsplit(b")", 1)
            if name == client.encode():
                return process
            process = int(rest.split()[1])
    except OSError:
        pass
    return 0
