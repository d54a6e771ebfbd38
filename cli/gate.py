"""The hook before a write: asks the resident whether a DANGER signal is in its way. It never approves."""

import os

from lodemap.cli.home import home_folder
from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.unguarded import is_unguarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lodemap.cli.hook import Hook


def guard(hook: "Hook", record: "dict[str, Any]") -> None:
    """The record holds what would be written, so it is never spooled."""
    home = home_folder()
    if hook.remote:
        answer = hook.send(record)
    elif all(is_unguarded(home, folder) for folder in folders_of(record["folder"], record["paths"])):
        answer = None
    else:
        answer = hook.consult("gate", dumps(record), record["folder"])
    if not answer:
        return hook.say("")
    given, decision = answer["given"], answer["decision"]
    if decision == "warn" and hook.client != "cursor":
        return hook.give(given)
    if decision == "warn":
        # Its hook has no field for context, so the tool's result carries it.
        hook.spool.hold(hook.call or record["session"], dumps(given))
        return hook.say("")
    if hook.client == "cursor":
        reply = {"permission": decision, "agent_message": given["text"], "user_message": given["text"]}
    else:
        fields = {"permissionDecision": decision, "permissionDecisionReason": given["text"]}
        reply = {"hookSpecificOutput": {"hookEventName": hook.event} | fields}
    hook.write(dumps(reply))
    if decision == "ask" and hook.call:
        # Only the tool's having run shows that the user agreed.
        return hook.spool.hold(hook.call, dumps(given))
    return hook.keep(given)


def released(hook: "Hook") -> "dict[str, Any] | None":
    """What `guard` kept back until this tool call had run."""
    held = hook.spool.release(hook.call) if hook.call else ""
    given: dict[str, Any] | None = loads(held) if held else None
    return given


def folders_of(folder: str, paths: "list[str]") -> set[str]:
    """Where the agent is, and where the files that its tool names are."""
    return {folder, *(os.path.dirname(os.path.join(folder, path)) for path in paths)}
