"""Each client's hook contract: its events, how its JSON becomes a record, and how it takes context."""

import os

from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.tools import RUNNING, may_write, redacted, tool_fields
from lodemap.ingest.hooks.unattended import TIMER_SOURCES, is_unattended, was_scheduled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TRIAL = "LodemapTrial"
LONGEST_PROMPT = 20_000

_SHARED = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "write",
    "PostToolUse": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
EVENTS = {
    "claude": _SHARED | {"PostToolUseFailure": "tool", "StopFailure": "stop"},
    "codex": _SHARED | {"Interrupt": "stop"},
    "cursor": {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "write",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "preCompact": "compact",
        "stop": "stop",
        "sessionEnd": "end",
    },
}
"""By client, the events that are installed, each with the kind of record that it makes."""
# Our own plug-in speaks for DeepSeek Harness, in the others' words.
EVENTS["dsh"] = EVENTS["claude"] | EVENTS["codex"]

_RESULTS = {"StopFailure": "failed", "Interrupt": "cancelled", "error": "failed", "aborted": "cancelled"}


def read_event(client: str, given: "dict[str, Any]") -> "dict[str, Any] | None":
    """The record of a client's event, or None. All but a `write`, which is never kept, are redacted."""
    event = _text(given, "hook_event_name")
    session = _text(given, "conversation_id", "session_id")
    if not event or not session:
        raise ValueError("it names no event or no session")
    kind = "trial" if event == TRIAL else EVENTS[client].get(event)
    # Cursor also runs the hooks in Claude Code's settings, and Codex reports tools that ran elsewhere.
    if not kind or (client != "cursor" and "cursor_version" in given) or given.get("tool_target_is_remote"):
        return None
    agent = _text(given, "agent_id")
    if agent and kind not in ("tool", "write"):
        return None  # A subagent works within its parent's task.
    fields = _FIELDS[kind](client, event, given) if kind in _FIELDS else {}
    if fields is None:
        return None
    roots = given.get("workspace_roots")
    return {
        "kind": kind,
        "session": f"{client}:{session[:200]}",
        "turn": _text(given, "prompt_id", "turn_id", "generation_id"),
        "agent": agent,
        "folder": os.path.abspath(_text(given, "cwd") or _folder(roots[0] if roots else ".")),
        **fields,
    }


def reply(client: str, event: str, context: str) -> str:
    """What the hook prints. It never holds a decision, so the client's own permissions stay in force."""
    if client == "cursor":
        onward: dict[str, object] = {"continue": True} if event == "beforeSubmitPrompt" else {}
        return dumps(onward | ({"additional_context": context} if context else {}))
    if not context:
        # Cursor runs Claude Code's hooks too, and may take silence before a tool for a refusal.
        return "{}" if event == "preToolUse" else ""
    return dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})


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
    prompt = _text(given, "prompt")
    if given.get("source") in TIMER_SOURCES or was_scheduled(prompt, _text(given, "transcript_path")):
        return {"kind": "unattended"}
    fields = prompt_fields(prompt) if given.get("source") != "system" else None
    return fields and fields | {"process": _client_process(client)}


def _tool(client: str, event: str, given: "dict[str, Any]") -> dict[str, object] | None:
    name, arguments = _text(given, "tool_name"), _unpacked(given.get("tool_input"))
    result = given.get("tool_response") or _unpacked(given.get("tool_output")) or ""
    # Codex reports a command whether or not it succeeded, and leaves out the exit status.
    ok = None if client == "codex" else not event.endswith("Failure")
    if isinstance(result, dict):
        output = _text(result, "stdout", "output") + "\n" + _text(result, "stderr")
        ok = result["exitCode"] == 0 if "exitCode" in result else ok
        if result.get("backgroundTaskId") or result.get("interrupted"):
            ok = None
    else:
        output = _text(given, "error", "error_message") or str(result)
    if given.get("failure_type") == "permission_denied" or not isinstance(arguments, dict):
        return None
    return tool_fields(name, arguments, output, None if given.get("is_interrupt") and name == "Bash" else ok)


def _write(client: str, event: str, given: "dict[str, Any]") -> dict[str, object] | None:
    name, arguments = _text(given, "tool_name"), _unpacked(given.get("tool_input"))
    paths = may_write(name, arguments) if isinstance(arguments, dict) else None
    if paths is None and name in RUNNING and isinstance(arguments, dict):
        return {"tool": name, "input": arguments, "paths": [], "only_runs": True}
    return None if paths is None else {"tool": name, "input": arguments, "paths": paths}


def _stop(client: str, event: str, given: "dict[str, Any]") -> dict[str, object]:
    result = _RESULTS.get(event) or _RESULTS.get(_text(given, "status"), "completed")
    return {"result": result, "text": summary_of(_text(given, "last_assistant_message"))}


_FIELDS = {"start": _start, "prompt": _prompt, "write": _write, "tool": _tool, "stop": _stop}


def _text(given: "dict[str, Any]", *names: str) -> str:
    for name in names:
        if isinstance(value := given.get(name), str) and value:
            return value
    return ""


def _unpacked(value: object) -> object:
    """Cursor sends some objects as JSON within a string."""
    try:
        return loads(value) if isinstance(value, str) and value.startswith("{") else value
    except ValueError:
        return value


def _folder(root: str) -> str:
    """On Windows, Cursor writes `/C:/...`."""
    return root[1:] if os.name == "nt" and root[2:3] == ":" else root


def _client_process(client: str) -> int:
    """The client's process, by whose end a dead session is known; 0 if it cannot be told."""
    if client == "claude" and (told := os.environ.get("CLAUDE_PID", "")).isdigit():
        return int(told)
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
