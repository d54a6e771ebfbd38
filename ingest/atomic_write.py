"""Writes a file atomically, through a temporary file that is then renamed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from lodemap.domain.errors import LodemapError
from lodemap.ingest.fsync import full_fsync

_TRIES = 200 if os.name == "nt" else 0


def when_closed(change: Callable[[], object]) -> None:
    """Windows replaces or deletes no file that is open, as by a hook or a virus scanner for a moment."""
    for _ in range(_TRIES):
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.01)
    change()


@contextmanager
def atomic_file(file: Path) -> Iterator[Path]:
    """Yield a private temporary file, then flush it and rename it to `file`."""
    draft = file.with_name(f".{os.urandom(6).hex()}.draft")
    draft.touch(mode=0o600, exist_ok=False)
    try:
        yield draft
        with draft.open("rb+") as stream:
            full_fsync(stream.fileno())
        when_closed(partial(draft.replace, file))
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            full_fsync(folder)
        finally:
            os.close(folder)


def write_private_file(file: Path, content: bytes) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_file(file) as draft:
        draft.write_bytes(content)


def replace_file(file: Path, content: bytes) -> None:
    """Write a user's file with the default mode. A symbolic link is replaced, not followed."""
    draft = file.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        draft.write_bytes(content)
        when_closed(partial(os.replace, draft, file))
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise LodemapError(
            f"Cannot write {file}: {error.strerror}.", "Check that its folder is there and writable."
        ) from error
