"""`lodemap hook CLIENT`: records one event, answers within a deadline, and exits 0 whatever happens."""

import _thread
import os
import sys
import time

from lodemap.cli.gate import GateState, guard, released, unchecked
from lodemap.cli.home import home_folder
from lodemap.cli.resident import client as resident
from lodemap.ingest.hooks.clients import EVENTS, read_event, reply
from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.spool import SERVER, Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from lodemap.ingest.hooks.remote import HookServerClient

    Record = dict[str, Any]

SECONDS = 4.0
LARGEST_INPUT = 32_000_000
_NOT_READY = (
    "Lodemap is still mapping this project; its `context` tool will answer shortly. "
    "Carry on with the user's request."
)


def is_plain(arguments: list[str]) -> bool:
    """Whether they are `CLIENT [--home PATH]`. Anything else is for click to explain."""
    return (len(arguments) == 1 or (len(arguments) == 3 and arguments[1] == "--home")) and arguments[
        0
    ] in EVENTS


def main(client: str, home: str | None = None) -> "NoReturn":
    if home:
        os.environ["LODEMAP_HOME"] = home
    hook = Hook(client)
    try:
        _thread.start_new_thread(hook.give_up_in_time, ())
        hook.run()
    except BaseException as error:
        hook.complain("failed", repr(error))
    finally:
        hook.leave()


class Hook:
    def __init__(self, client: str) -> None:
        self.client = client
        self.event = ""
        self.answered = False
        self.call = ""
        """The client's id for the tool call, if the event is about one."""
        self.write_attempt: Record | None = None
        self.trouble = ""
        """What last went wrong."""
        self.spool = Spool(home_folder())
        self.remote: HookServerClient | None = None
        """The server that takes the resident's place, if one is set."""
        try:
            self.seconds = float(os.environ.get("LODEMAP_HOOK_SECONDS") or SECONDS)
        except ValueError:
            self.seconds = SECONDS
        self.started = time.monotonic()

    def run(self) -> None:
        try:
            record = self._read()
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            return self.complain("input", str(error))
        if record is None:
            return self.say("")
        if record["kind"] == "write":
            self.write_attempt = record
        elif record["kind"] in ("prompt", "compact", "end"):
            GateState(self.spool, record["session"]).follow(record["kind"])
        if record["kind"] != "trial" and (
            os.environ.get("LODEMAP_URL", "").strip() or os.path.exists(os.path.join(home_folder(), SERVER))
        ):
            from lodemap.ingest.hooks.remote import HookServerClient

            self.remote = HookServerClient(home_folder(), record["folder"])
        if record["kind"] == "write":
            return guard(self, record)
        self.keep(record)
        return _HANDLERS[record["kind"]](self, record)

    def keep(self, record: "Record") -> None:
        try:
            (self.remote.keep if self.remote else self.spool.add)(record)
        except OSError as error:
            self.complain("unwritten", str(error.strerror))

    def ask(self, record: "Record") -> "Record | None":
        """What to tell the agent, as a record of kind `given`."""
        if self.remote:
            return self.send(record)
        late = {"kind": "given", "text": _NOT_READY, "session": record["session"], "folder": record["folder"]}
        return self.consult("brief", dumps(record), record["folder"], late)

    def send(self, question: "Record | None" = None) -> "Record | None":
        """Deliver what waits for the server, and return its answer. If it is away, a later hook delivers."""
        from lodemap.ingest.hooks.remote import ServerRefused

        try:
            return self.remote.send(self.started + 0.9 * self.seconds, question) if self.remote else None
        except (OSError, ValueError, ServerRefused) as error:
            self.complain("server", str(error))
            return None

    def consult(
        self, command: str, question: str, folder: str, late: "Record | None" = None
    ) -> "Record | None":
        """A hidden command's answer. Late in the day, it does without a scan."""
        from lodemap.cli.capture import capture

        for share, options in ((0.6, []), (0.9, ["--behind"])):
            try:
                deadline = self.started + share * self.seconds
                status, out, errors = capture([command, *options, question], folder, deadline)
            except (TimeoutError, resident.Died):
                continue
            if status:
                self.complain("failed", errors[max(0, errors.find("Error: ")) :].strip())
                return None
            answer: Record | None = loads(out)
            return answer
        self.complain("late", f"{self.event} had no answer in {self.seconds:g} s")
        return late

    def give(self, given: "Record | None") -> None:
        """It is recorded as given only once it has been."""
        self.say(given["text"] if given else "")
        if given and given["text"]:
            self.keep(given)

    def say(self, context: str) -> None:
        if text := reply(self.client, self.event, context):
            self.write(text)
        self.answered = True

    def write(self, text: str) -> None:
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
        self.answered = True

    def leave(self) -> "NoReturn":
        try:
            if self.write_attempt and not self.answered:
                unchecked(self, self.write_attempt)
            elif self.event == "preToolUse" and not self.answered:
                self.say("")  # Cursor may take silence for a refusal.
        finally:
            os._exit(0)

    def nudge(self, record: "Record") -> None:
        """Have the resident take the spool in now. Without one, the next command does."""
        if self.remote:
            self.send()
        elif resident.wanted():
            resident.nudge(home_folder(), ["intake"], record["folder"])

    def complain(self, kind: str, detail: str) -> None:
        self.trouble = detail[:300]
        self.spool.note_trouble(f"{self.client}.{kind}", detail[:500])
        os.write(2, f"lodemap hook: {kind}: {detail[:500]}\n".encode(errors="replace"))

    def give_up_in_time(self) -> None:
        time.sleep(self.seconds)
        try:
            self.complain("late", f"{self.event or 'reading its input'} took over {self.seconds:g} s")
        finally:
            self.leave()

    def _read(self) -> "Record | None":
        data = sys.stdin.buffer.read(LARGEST_INPUT + 1)
        if len(data) > LARGEST_INPUT:
            while sys.stdin.buffer.read(1 << 20):
                pass  # The client would take a closed pipe for a failure.
            raise ValueError(f"it is larger than {LARGEST_INPUT // 10**6} MB")
        # PowerShell may add a byte order mark, or re-encode what it pipes.
        text = data.decode("utf-16" if data[:2] == b"\xff\xfe" else "utf-8", "replace").lstrip("\ufeff")
        if not text or text.isspace():
            raise ValueError("it is empty")
        given = loads(text)
        if not isinstance(given, dict):
            raise ValueError("it is not a JSON object")
        self.event = str(given.get("hook_event_name"))[:40]
        self.call = str(given.get("tool_use_id") or "")[-50:]
        return read_event(self.client, given)


def _on_start(hook: Hook, record: "Record") -> None:
    if hook.event == "preCompact":
        return hook.say("")
    hook.give(hook.ask(record))
    if resident.wanted() and not hook.remote:
        resident.nudge(home_folder(), ["intake", "--warm"], record["folder"])
    return None


def _on_prompt(hook: Hook, record: "Record") -> None:
    given = hook.ask(record)
    if hook.client == "cursor":
        # Its prompt hook has no documented field for context, so the first tool hook carries it.
        hook.spool.hold(record["session"], dumps(given))
        given = None
    hook.give(given)


def _on_tool(hook: Hook, record: "Record") -> None:
    held = hook.spool.release(record["session"]) if hook.event == "postToolUse" else ""
    given = loads(held) if held else None
    if warning := released(hook):
        GateState(hook.spool, record["session"]).mark_read(warning["keys"])
    if warning and hook.client != "cursor":
        hook.keep(warning)
    elif warning and given:
        given |= {field: given[field] + warning[field] for field in ("text", "keys")}
    elif warning:
        given = warning
    hook.give(given)
    hook.nudge(record)


def _on_end(hook: Hook, record: "Record") -> None:
    hook.spool.release(record["session"])
    hook.say("")
    hook.nudge(record)


_HANDLERS: "dict[str, Callable[[Hook, Record], None]]" = {
    "start": _on_start,
    "compact": _on_start,
    "prompt": _on_prompt,
    "tool": _on_tool,
    "stop": _on_end,
    "end": _on_end,
    "trial": lambda hook, record: None,
}
"""By the kind of record, what follows its being spooled."""
