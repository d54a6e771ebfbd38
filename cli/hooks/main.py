"""`lodemap hook CLIENT`: records one event, answers within a deadline, and exits 0 whatever happens."""

import _thread
import os
import time

from lodemap.cli.calls.client import WARM_UP
from lodemap.cli.home import home_folder
from lodemap.cli.hooks.gate import GateState, guard, released, unchecked
from lodemap.cli.hooks.hook import Hook
from lodemap.cli.integrations.clients import AGENTS
from lodemap.cli.resident import client as resident
from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.searches import searched_names
from lodemap.ingest.hooks.spool import has_server
from lodemap.ingest.hooks.watched import is_watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from lodemap.ingest.hooks.remote import RecordFields


def is_plain(arguments: list[str]) -> bool:
    """Whether they are `CLIENT [--home PATH]`. Anything else is for click to explain."""
    return (len(arguments) == 1 or (len(arguments) == 3 and arguments[1] == "--home")) and arguments[
        0
    ] in AGENTS


def main(client: str, home: str | None = None) -> "NoReturn":
    if home:
        os.environ["LODEMAP_HOME"] = home
    hook = Hook(client)
    try:
        _thread.start_new_thread(_give_up_in_time, (hook,))
        run(hook)
    except BaseException as error:
        hook.complain("failed", repr(error))
    finally:
        _leave(hook)


def run(hook: Hook) -> None:
    try:
        record = hook.read()
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        return hook.complain("input", str(error))
    if record is None:
        return hook.say("")
    if record.get("only_runs"):
        if not is_watched(home_folder(), str(record["input"].get("command"))):
            return hook.say("")
    elif record["kind"] == "write":
        hook.write_attempt = record
    elif _is_unattended(hook, record):
        return hook.say("")
    elif record["kind"] in ("prompt", "compact", "end"):
        GateState(hook.spool, record["session"]).follow(record["kind"])
    if record["kind"] != "trial" and has_server(home_folder()):
        from lodemap.ingest.hooks.remote import HookServerClient

        hook.remote = HookServerClient(home_folder(), record["folder"])
    if record["kind"] == "write":
        return guard(hook, record)
    if record.pop("opens", False):
        hook.keep(record | {"kind": "prompt", "paths": []})
    hook.keep(record)
    return _HANDLERS[record["kind"]](hook, record)


def _is_unattended(hook: Hook, record: "RecordFields") -> bool:
    """Nothing is kept of a turn that no person began, until it edits a file: that opens a task."""
    note = hook.spool.session_file(record["session"], "unattended")
    if record["kind"] == "unattended":
        hook.spool.create()
        with open(note, "w"):
            return True
    if not os.path.exists(note) or record["kind"] in ("start", "compact", "trial"):
        return False
    if record["kind"] in ("tool", "stop") and record.get("action") != "modified":
        return True
    try:
        os.unlink(note)
    except FileNotFoundError:
        return False  # The hook of another edit has opened it.
    record["opens"] = record["kind"] == "tool"
    return False


def _leave(hook: Hook) -> "NoReturn":
    try:
        if hook.write_attempt and not hook.answered:
            unchecked(hook, hook.write_attempt)
        elif hook.event in ("preToolUse", "") and not hook.answered:
            hook.say("")  # Cursor may take silence for a refusal.
    finally:
        os._exit(0)


def _give_up_in_time(hook: Hook) -> None:
    time.sleep(hook.seconds)
    try:
        hook.complain("late", f"{hook.event or 'reading its input'} took over {hook.seconds:g} s")
    finally:
        _leave(hook)


def _on_start(hook: Hook, record: "RecordFields") -> None:
    if hook.event in ("preCompact", "PreCompact"):
        return hook.say("")
    hook.give(hook.ask(record))
    if resident.wanted() and not hook.remote:
        resident.nudge(home_folder(), WARM_UP, record["folder"])
    return None


def _on_prompt(hook: Hook, record: "RecordFields") -> None:
    given = hook.ask(record)
    if not hook.client.takes_context_at_prompt:
        # Its prompt hook has no documented field for context, so the first tool hook carries it.
        hook.spool.hold(record["session"], dumps(given))
        given = None
    hook.give(given)


def _on_tool(hook: Hook, record: "RecordFields") -> None:
    held = hook.spool.release(record["session"]) if hook.event == "postToolUse" else ""
    given = loads(held) if held else None
    if warning := released(hook, record["session"]):
        GateState(hook.spool, record["session"]).mark_read(warning["keys"])
    if warning and hook.client.takes_context_before_tools:
        hook.keep(warning)
    elif warning and given:
        given |= {field: given[field] + warning[field] for field in ("text", "keys")}
    elif warning:
        given = warning
    if (
        not (given or warning)
        and record.get("ok") is not False
        and searched_names(record["action"], record.get("text", ""))
    ):
        given = hook.ask_briefly(record)
    hook.give(given)
    hook.nudge(record)


def _on_end(hook: Hook, record: "RecordFields") -> None:
    hook.spool.release(record["session"])
    hook.say("")
    hook.nudge(record)


_HANDLERS: "dict[str, Callable[[Hook, RecordFields], None]]" = {
    "start": _on_start,
    "compact": _on_start,
    "prompt": _on_prompt,
    "tool": _on_tool,
    "stop": _on_end,
    "end": _on_end,
    "trial": lambda hook, record: None,
}
"""By the kind of record, what follows its being spooled."""
