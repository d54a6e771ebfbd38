"""A projection's folder: its version and position, and checksums that detect outside changes."""

import os
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct

_LABEL = "projection.json"
_SEAL = "seal"
_BINARY = getattr(os, "O_BINARY", 0)

Stamps = frozenset[tuple[str, int, int, int]]


class SetAside(Struct, frozen=True):
    """An event, or a payload (at position 0), that a projection went on without."""

    position: int
    reason: str


class Label(Struct):
    """Readable without opening the projection."""

    version: int
    position: int = 0
    set_aside: list[SetAside] = []


def read_label(folder: Path) -> Label | None:
    try:
        return msgspec.json.decode((folder / _LABEL).read_bytes(), type=Label)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def write_label(folder: Path, label: Label) -> None:
    """In place: ext4 makes a rename over a file wait for the disk, and a torn label only costs a rebuild."""
    with open(os.open(folder / _LABEL, os.O_WRONLY | os.O_CREAT | _BINARY, 0o666), "wb") as file:
        file.write(msgspec.json.encode(label).ljust(os.fstat(file.fileno()).st_size))


def touch_label(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder / _LABEL)


def remove_label(folder: Path) -> None:
    with suppress(OSError):
        (folder / _LABEL).unlink()


def stamps(folder: Path, suffixes: tuple[str, ...]) -> Stamps:
    """They change when the label, or a file with such a name, is written, replaced or deleted."""
    try:
        with os.scandir(folder) as entries:
            found = [(e.name, e.stat()) for e in entries if e.name.endswith((_LABEL, *suffixes))]
    except OSError:
        return frozenset()
    return frozenset((name, stat.st_ino, stat.st_size, stat.st_mtime_ns) for name, stat in found)


def seal(folder: Path, suffixes: tuple[str, ...]) -> None:
    """Note the checksums of closed files. SQLite has none, and reads an overwritten value as if sound."""
    (folder / _SEAL).write_bytes(_checksums(folder, suffixes))


def unseal(folder: Path, suffixes: tuple[str, ...]) -> bool:
    """Whether the files are as they were closed.

    After a crash there is no seal. But the label is written after each commit, so no database may be newer.
    """
    try:
        sealed = (folder / _SEAL).read_bytes()
    except FileNotFoundError:
        labelled = (folder / _LABEL).stat().st_mtime_ns
        return all(file.stat().st_mtime_ns <= labelled for file in folder.glob("*.db"))
    if sealed != _checksums(folder, suffixes):
        return False
    (folder / _SEAL).unlink()
    return True


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            value = crc32(block, value)
    return value


def _checksums(folder: Path, suffixes: tuple[str, ...]) -> bytes:
    files = sorted(file for file in folder.iterdir() if file.name.endswith(suffixes))
    return msgspec.json.encode({file.name: checksum(file) for file in files})
