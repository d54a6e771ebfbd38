"""One run of a hook: its input, its reply to the client, and its way to the resident or a server."""

import os
import sys
import time

from lodemap.cli.calls.client import INTAKE, send
from lodemap.cli.home import home_folder
from lodemap.cli.integrations.clients import client_named
from lodemap.cli.resident import client as resident
from lodemap.cli.resident.wire import HOOK_CALL
from lodemap.ingest.hooks.quick_json import dumps, loads
from lodemap.ingest.hooks.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lodemap.ingest.hooks.remote import HookServerClient, RecordFields


SECONDS = 4.0
_BRIEF_SHARE = 0.25
LARGEST_INPUT = 32_000_000
_NOT_READY = (
    "Lodemap is still mapping this project; its `context` tool will answer shortly. "
    "Carry on with the user's request."
)


class Hook:
    def __init__(self, client: str) -> None:
        self.client = client_named(client)
        self.event = ""
        self.answered = False
        self.call = ""
        """The client's id for the tool call, if the event is about one."""
        self.write_attempt: RecordFields | None = None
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

    def keep(self, record: "RecordFields") -> None:
        try:
            (self.remote.keep if self.remote else self.spool.add)(record)
        except OSError as error:
            self.complain("unwritten", str(error.strerror))

    def ask(self, record: "RecordFields") -> "RecordFields | None":
        """What to tell the agent, as a record of kind `given`."""
        if self.remote:
            return self.send(record)
        late = {"kind": "given", "text": _NOT_READY, "session": record["session"], "folder": record["folder"]}
        return self._brief(record, late)

    def ask_briefly(self, record: "RecordFields") -> "RecordFields | None":
        """For what is not worth a wait: if the answer is not ready, nothing is said."""
        if self.remote:
            return self.send(record)
        try:
            return self._answer(record, False, _BRIEF_SHARE)
        except (TimeoutError, resident.ResidentDied):
            return None

    def send(self, question: "RecordFields | None" = None) -> "RecordFields | None":
        """Deliver what waits for the server, and return its answer. If it is away, a later hook delivers."""
        from lodemap.ingest.hooks.remote import ServerRefused

        try:
            return self.remote.send(self.started + 0.9 * self.seconds, question) if self.remote else None
        except (OSError, ValueError, ServerRefused) as error:
            self.complain("server", str(error))
            return None

    def _brief(self, record: "RecordFields", late: "RecordFields") -> "RecordFields | None":
        """When time runs short, it asks again for an answer without a scan."""
        for share, behind in ((0.6, False), (0.9, True)):
            try:
                return self._answer(record, behind, share)
            except (TimeoutError, resident.ResidentDied):
                continue
        self.complain("late", f"{self.event} had no answer in {self.seconds:g} s")
        return late

    def _answer(self, record: "RecordFields", behind: bool, share: float) -> "RecordFields | None":
        message = dumps({"name": "brief", "arguments": {"asked": record, "behind": behind}})
        answer = loads(send(message, record["folder"], self.started + share * self.seconds, HOOK_CALL))
        given: RecordFields | None = answer["body"]
        if given and answer["status"] != 200:
            self.complain("failed", " ".join(given["error"].values()))
            return None
        return given

    def give(self, given: "RecordFields | None") -> None:
        """It is recorded as given only once it has been."""
        self.say(given["text"] if given else "")
        if given and given["text"]:
            self.keep(given)

    def say(self, context: str) -> None:
        if text := self.client.reply(self.event, context):
            self.write(text)
        self.answered = True

    def write(self, text: str) -> None:
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
        self.answered = True

    def nudge(self, record: "RecordFields") -> None:
        """Have the resident take the spool in now. Without one, the next command does."""
        if self.remote:
            self.send()
        elif resident.wanted():
            resident.nudge(home_folder(), INTAKE, record["folder"])

    def complain(self, kind: str, detail: str) -> None:
        self.trouble = detail[:300]
        self.spool.note_trouble(f"{self.client.name}.{kind}", detail[:500])
        os.write(2, f"lodemap hook: {kind}: {detail[:500]}\n".encode(errors="replace"))

    def read(self) -> "RecordFields | None":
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
        if self.call and self.client.calls_our_tool(given):
            self.spool.hold_folder(self.call, str(given.get("cwd") or ""))
        return self.client.read(given)
