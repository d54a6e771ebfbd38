"""Writes a file so that it is whole or absent: as a draft beside it, which then takes its place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lodemap.domain.errors import LodemapError
from lodemap.ingest.fsync import full_fsync


@contextmanager
def drafted(file: Path) -> Iterator[Path]:
    """An empty file that only its owner can read, and that takes the place of `file` once it is on disk."""
    draft = file.with_name(f".{os.urandom(6).hex()}.draft")
    draft.touch(mode=0o600, exist_ok=False)
    try:
        yield draft
        with draft.open("rb+") as stream:
            full_fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            full_fsync(folder)
        finally:
            os.close(folder)


def write_privately(file: Path, content: bytes) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with drafted(file) as draft:
        draft.write_bytes(content)


def replace_file(file: Path, content: bytes) -> None:
    """For a file of the user's, with the usual mode. A link in its place is replaced, not followed."""
    draft = file.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        draft.write_bytes(content)
        os.replace(draft, file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise LodemapError(
            f"Cannot write {file}: {error.strerror}.", "Check that its folder is there and writable."
        ) from error
