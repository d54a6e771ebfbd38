"""Where hooks leave their records until the log takes them: a file each, so that no writer needs a lock."""

import os
import time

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


class Spool:
    def __init__(self, home: str) -> None:
        self._home = home
        self.folder = os.path.join(home, "spool")

    def add(self, record: dict[str, object]) -> None:
        """The record is on disk, whole, when this returns. Its name sorts by time and is its id."""
        now = time.time_ns()
        self._write(f"{now:020}-{os.urandom(8).hex()}{RECORD}", dumps(record | {"time": now / 1e9}))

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

    def note_trouble(self, kind: str, detail: str) -> None:
        """Leave word for `doctor`. The kind is in the name, since a full disk still takes an empty file."""
        try:
            self._create()
            with open(os.path.join(self.folder, kind + TROUBLE), "wb", buffering=0) as file:
                file.write(detail.encode(errors="replace"))
        except OSError:
            pass

    def _create(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self._home, mode=0o700, exist_ok=True)
            os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def _write(self, name: str, text: str) -> None:
        self._create()
        draft = os.path.join(self.folder, os.urandom(8).hex() + DRAFT)
        try:
            with open(draft, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, os.path.join(self.folder, name))
        except OSError:
            if os.path.exists(draft):
                os.unlink(draft)
            raise


def _held(session: str) -> str:
    return "".join(filter(str.isalnum, session))[:60] + HELD
