"""Stores each project's sync server, token and cursors. Without them, a sync starts over."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from lodemap.domain.log import Head
from lodemap.ingest.atomic_write import write_private_file
from lodemap.ingest.sync.wire import Lane

FOLDER = "sync"


class Cursors(Struct):
    pulled: int = 0
    """A position in the server's log."""
    pushed: int = 0
    waiting: list[int] = []
    """The positions of events that the server refused. Each sync offers them again."""


class Remote(Struct):
    url: str
    project: str
    """Its id on the server."""
    token: str = ""
    lanes: dict[Lane, Cursors] = {}
    seen: str = ""
    own: Head = Head()
    """The cursors hold for as long as the server's log passes through `seen`, and ours through this."""
    readable: list[str] = []
    """The projects that the token could read, on which it depends which links were sent."""


def load_remote(home: Path, project: str) -> Remote | None:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode((home / FOLDER / f"{project}.json").read_bytes(), type=Remote)
    return None


def save_remote(home: Path, project: str, remote: Remote) -> None:
    write_private_file(home / FOLDER / f"{project}.json", msgspec.json.encode(remote))


def disconnect(home: Path, project: str) -> None:
    (home / FOLDER / f"{project}.json").unlink(missing_ok=True)
