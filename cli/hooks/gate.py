"""The hook before a write: finds out whether a DANGER signal or a rule is in its way. It never approves."""

import os
import time

from lodemap.cli.home import home_folder
from lodemap.cli.resident import client as resident
from lodemap.ingest.hooks.quick_json import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lodemap.cli.hooks.hook import Hook
    from lodemap.ingest.hooks.remote import RecordFields
    from lodemap.ingest.hooks.spool import Spool

_RESIDENT_SHARE = 0.25
"""Of the hook's time. After that it decides by itself."""
_NOT_THE_WRITE = ("description", "timeout", "timeoutMs", "explanation", "justification")


class GateState:
    """Which DANGER signals a session has read. Hooks run side by side, so the file is only appended to.

    That a write was refused does not show that the agent has read why: it may have sent several at once.
    What shows it is that it repeats a refused write, or that the user has prompted it since.
    """

    def __init__(self, spool: "Spool", session: str) -> None:
        self._spool = spool
        self._file = spool.session_file(session, "gate")

    def has_read(self, keys: list[str], write: str, started: float) -> bool:
        """Whether the agent had read them all when the hook for this write started."""
        held, read = set[str](), set[str]()
        for kind, *details in self._entries():
            if kind == "read":
                read.update(details[0])
            elif kind == "prompt":
                read.update(key for key in held if key.endswith(":"))  # A subagent gets no prompt.
            elif kind == "held":
                held.update(details[0])
                if details[1] == write and not started < details[2] <= time.monotonic():
                    read.update(details[0])
        return read.issuperset(keys)

    def mark_held(self, keys: list[str], write: str) -> None:
        self._append(["held", keys, write, time.monotonic()])

    def mark_read(self, keys: list[str]) -> None:
        self._append(["read", keys])

    def follow(self, kind: str) -> None:
        """Take in a prompt, or a compaction or end, after which the agent knows none of them."""
        if os.path.exists(self._file):
            if kind == "prompt":
                self._append(["prompt"])
            else:
                os.truncate(self._file, 0)

    def _entries(self) -> "list[list[Any]]":
        try:
            with open(self._file, encoding="ascii") as file:
                return [loads(line) for line in file]
        except FileNotFoundError:
            return []
        except ValueError:
            os.truncate(self._file, 0)  # A full disk cut a line short. Writes are held once more.
            return []

    def _append(self, entry: list[object]) -> None:
        try:
            self._spool.create()
            with open(self._file, "ab", buffering=0) as file:
                file.write(dumps(entry).encode() + b"\n")
        except OSError:
            pass  # The write is held again.


def guard(hook: "Hook", record: "RecordFields") -> None:
    """The record holds what would be written, so it is never spooled."""
    ruling = hook.send(record) if hook.remote else _ruling(hook, record)
    if not ruling:
        return unchecked(hook, record) if hook.trouble and hook.write_attempt else hook.say("")
    given, decision = ruling["given"], ruling["decision"]
    state, write = GateState(hook.spool, record["session"]), _fingerprint(record)
    is_final = decision == "deny" and not ruling.get("once")
    if not is_final and state.has_read(given["keys"], write, hook.started):
        state.mark_read(given["keys"])
        return hook.say("")
    if decision == "warn":
        state.mark_read(given["keys"])
        return _warn(hook, given)
    hook.write(hook.client.ruling(hook.event, decision, given["text"]))
    if decision == "ask" and hook.call:
        # Only the tool's having run shows that the user agreed.
        return hook.spool.hold(hook.call, dumps(given))
    state.mark_held(given["keys"], write)
    # Without its keys, from which a server would conclude that the agent has read it.
    return hook.keep(given | {"keys": []})


def unchecked(hook: "Hook", record: "RecordFields") -> None:
    """Let the write go on, and tell the agent that nobody has looked at it."""
    text = (
        f"Lodemap could not check this write against DANGER signals ({' '.join(hook.trouble.split())}). "
        "Call `sniff` on the files that it changes."
    )
    _warn(
        hook,
        {"kind": "given", "session": record["session"], "folder": record["folder"], "text": text, "keys": []},
    )


def released(hook: "Hook", session: str) -> "RecordFields | None":
    """What `guard` kept back until this tool call had run."""
    held = hook.spool.release(hook.call or f"warning{session}")
    given: RecordFields | None = loads(held) if held else None
    return given


def _ruling(hook: "Hook", record: "RecordFields") -> "RecordFields | None":
    """The gate needs only the log, so the hook can do without a resident that is away, stuck or outdated."""
    answer = None
    if resident.wanted():
        answer = resident.ask_gate(home_folder(), record, _RESIDENT_SHARE * hook.seconds)
    if answer is None or answer[1]:
        from pathlib import Path

        from lodemap.cli.app.signals.gate import Gate

        gate = Gate(Path(home_folder()))
        answer = gate.answer(record)
        gate.close()
    ruling: RecordFields | None = answer[0]
    if answer[1]:
        hook.complain("failed", answer[1])
    return ruling


def _warn(hook: "Hook", given: "RecordFields") -> None:
    if hook.client.takes_context_before_tools:
        return hook.give(given)
    # Its hook has no field for context, so the tool's result carries it.
    hook.say("")
    return hook.spool.hold(hook.call or f"warning{given['session']}", dumps(given))


def _fingerprint(record: "RecordFields") -> str:
    """Too short to give away what is written."""
    from zlib import crc32

    fields = sorted(f"{key}={value}" for key, value in record["input"].items() if key not in _NOT_THE_WRITE)
    return str(crc32(dumps([record["tool"], *fields]).encode()))
