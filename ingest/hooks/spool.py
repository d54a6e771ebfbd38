"""Where hooks leave their records until the log takes them: a file each, so that no writer needs a lock."""

import os
import sys
import time

from lodemap.ingest.fsync import full_fsync
from lodemap.ingest.hooks.quick_json import dumps

RECORD = ".record"
DRAFT = ".draft"
TROUBLE = ".trouble"
REJECTED = ".rejected"
HELD = ".held"
SERVER = "hook-server.json"
"""In the home: the server that hooks report to, if `integration install --url` named one."""
OUTBOX = "outbox"
"""In the home: a spool for each such server and project."""
_LAST = "spool.stamp"
_STEP = 2000
"""Nanoseconds: enough to survive as a float of seconds, and as a `datetime`."""


def has_server(home: str) -> bool:
    """Whether hooks and tools are to use a team's server instead of this home's log."""
    return bool(os.environ.get("LODEMAP_URL", "").strip()) or os.path.exists(os.path.join(home, SERVER))


class Spool:
    def __init__(self, home: str) -> None:
        self._home = home
        self.folder = os.path.join(home, "spool")

    def add(self, record: dict[str, object]) -> None:
        """The record is on disk, whole, when this returns. Its name is its id, and sorts in order."""
        now, order = self.stamp()
        times = {"time": now / 1e9} | ({"order": order / 1e9} if order > now else {})
        self._write(f"{order:020}-{os.urandom(8).hex()}{RECORD}", dumps(record | times))

    def stamp(self) -> tuple[int, int]:
        """The time in nanoseconds, and a rising number that equals it unless the clock was put back."""
        self.create()
        with open(os.open(os.path.join(self._home, _LAST), os.O_RDWR | os.O_CREAT, 0o600), "rb+", 0) as file:
            _lock(file.fileno())
            if not (last := file.read(20).decode("ascii", "replace")).isdigit():
                last = max((os.path.basename(each)[:20] for each in self.files(RECORD)), default="")
            now = time.time_ns()
            order = max(now, int(last) + _STEP if last.isdecimal() else 0)
            file.seek(0)
            file.write(b"%020d" % order)
        return now, order

    def files(self, ending: str) -> list[str]:
        try:
            names = os.listdir(self.folder)
        except FileNotFoundError:
            return []
        return [os.path.join(self.folder, name) for name in sorted(names) if name.endswith(ending)]

    def hold(self, session: str, text: str) -> None:
        """Keep text for a later hook of this session."""
        self._write(_held(session), text)

    def release(self, session: str) -> str:
        """What was held, to the first hook that asks."""
        taken = os.path.join(self.folder, os.urandom(8).hex() + DRAFT)
        try:
            os.rename(os.path.join(self.folder, _held(session)), taken)
        except OSError:
            return ""
        with open(taken, "rb") as file:
            text = file.read().decode()
        os.unlink(taken)
        return text

    def hold_folder(self, call: str, folder: str) -> None:
        """Tell the MCP server from which folder a tool is about to be called."""
        self.hold(f"folder{call[-50:]}", folder)

    def release_folder(self, call: str) -> str:
        return self.release(f"folder{call[-50:]}")

    def session_file(self, session: str, purpose: str) -> str:
        """The path of a file that a session's hooks share. It is deleted when long unused."""
        return os.path.join(self.folder, f"{purpose}-{_held(session)}")

    def note_trouble(self, kind: str, detail: str) -> None:
        """Leave word for `doctor`. The kind is in the name, since a full disk still takes an empty file."""
        try:
            self.create()
            with open(os.path.join(self.folder, kind + TROUBLE), "wb", buffering=0) as file:
                file.write(detail.encode(errors="replace"))
        except OSError:
            pass

    def create(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self._home, mode=0o700, exist_ok=True)
            os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def _write(self, name: str, text: str) -> None:
        self.create()
        draft = os.path.join(self.folder, os.urandom(8).hex() + DRAFT)
        try:
            with open(draft, "wb") as file:
                file.write(text.encode())
                file.flush()
                full_fsync(file.fileno())
            os.replace(draft, os.path.join(self.folder, name))
        except OSError:
            if os.path.exists(draft):
                os.unlink(draft)
            raise


def _lock(descriptor: int) -> None:
    """Until it is closed. On Windows a waiting lock sleeps for whole seconds, so this one polls."""
    if sys.platform != "win32":
        os.lockf(descriptor, os.F_LOCK, 0)
        return
    import msvcrt

    os.lseek(descriptor, 100, os.SEEK_SET)  # Past the contents, which a locked range would keep from others.
    for _ in range(500):
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            break
        except PermissionError:
            time.sleep(0.002)
    os.lseek(descriptor, 0, os.SEEK_SET)


def _held(session: str) -> str:
    return "".join(filter(str.isalnum, session))[:60] + HELD
