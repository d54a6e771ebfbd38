"""Loads and saves the scanner's cache files. One with a wrong checksum counts as missing."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

_FORMAT = b"lodemap scan cache 1\n"
T = TypeVar("T")


def load(file: Path, kind: type[T]) -> T | None:
    try:
        stored = file.read_bytes()
        body = memoryview(stored)[len(_FORMAT) + 4 :]
        return msgspec.msgpack.decode(body, type=kind) if stored.startswith(_header(body)) else None
    except (OSError, msgspec.DecodeError):
        return None


def save(file: Path, value: object) -> None:
    body = msgspec.msgpack.encode(value)
    draft = file.with_suffix(".draft")
    with suppress(OSError):
        draft.write_bytes(_header(body) + body)
        os.replace(draft, file)


def _header(body: bytes | memoryview) -> bytes:
    return _FORMAT + zlib.crc32(body).to_bytes(4, "big")
