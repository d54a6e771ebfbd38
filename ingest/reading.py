"""Turns one version of a file into its `FileEntry` and payloads."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, structs

from lodemap.domain.facts import FileFacts, encode_facts
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.mcp_settings import is_agent_settings, without_values
from lodemap.domain.redaction import redact
from lodemap.domain.roles import is_private_key, role_of
from lodemap.ingest.extractors import Extraction, extractor_version, is_streamed, language_of
from lodemap.ingest.extractors.registry import scripts_version
from lodemap.ingest.payloads import Payload
from lodemap.ingest.text import decode

MAX_TEXT_BYTES = 2 * 1024 * 1024
"""A larger file is listed, but not read, unless its format is streamed."""
MAX_HASHED_BYTES = 32 * 1024 * 1024
"""A larger file of a streamed format is known by its size, its time and its two ends."""
SAMPLED = "~"
"""Begins the id of such a file, which is not Git's."""

SECRET = "a key or a file of secrets, which is never read"
LINK = "a symbolic link, which is never followed"
TOO_LARGE = f"larger than the limit of {MAX_TEXT_BYTES // 1024**2} MB"

_RULES = 4
"""Raise this when decoding or roles change, so that the next scan reads every file again."""

Extract = Callable[[str, str | bytes | Path], Extraction]


class Content(Struct, frozen=True, array_like=True):
    """The bytes of a file, or where to find them."""

    path: str
    blob: str
    data: bytes
    place: bytes = b""
    """Its path on disk, in place of `data`."""
    size: int = 0
    """With a `place`."""


class Reading(Struct, frozen=True, array_like=True):
    entry: FileEntry
    payloads: tuple[Payload, ...] = ()


def reader_version(path: str) -> str:
    """Names everything but the bytes and the path that an entry depends on."""
    may_be_script = not language_of(path) and role_of(path) is not Role.BINARY
    return f"{_RULES}/{scripts_version() if may_be_script else extractor_version(path)}"


def unread(path: str, size: int, problem: str) -> FileEntry:
    """The entry of a file that was not opened."""
    role = Role.CONFIG if problem == SECRET else role_of(path)
    if role is Role.BINARY and problem == TOO_LARGE:
        problem = ""  # It would have had no text at any size.
    return FileEntry(path, "", size, role, language_of(path), reader_version(path), problem=problem)


def binary(content: Content) -> FileEntry:
    path = content.path
    looks_like_code = role_of(path) in (Role.SOURCE, Role.TEST) and extractor_version(path)
    problem = "holds binary data, though its name suggests text" if looks_like_code else ""
    return FileEntry(
        path, content.blob, len(content.data), Role.BINARY, "", reader_version(path), "", "", problem
    )


def read(content: Content, extract: Extract) -> Reading:
    path = content.path
    if is_streamed(path):
        size, role = content.size or len(content.data), role_of(path)
        entry = FileEntry(path, content.blob, size, role, language_of(path), reader_version(path))
        whole = Path(os.fsdecode(content.place)) if content.place else content.data
        return _extracted(entry, "", lambda: extract(path, whole))
    text = decode(content.data)
    role = role_of(path, text)
    entry = FileEntry(
        path, content.blob, len(content.data), role, language_of(path, text), reader_version(path)
    )
    if is_private_key(text):
        return Reading(
            structs.replace(entry, role=Role.CONFIG, problem="a private key, which is never stored")
        )
    if is_agent_settings(path, text):
        text = redact(without_values(text), in_file=True)
    if role in (Role.MINIFIED, Role.BINARY):
        return Reading(entry)
    return _extracted(entry, text, lambda: extract(path, text))


def _extracted(entry: FileEntry, text: str, extract: Callable[[], Extraction]) -> Reading:
    try:
        extraction = extract()
        facts = Payload.of(encode_facts(extraction.facts)) if extraction.facts != FileFacts() else None
    except Exception as error:  # An extractor's bug must cost no more than this file's facts.
        extraction, facts = Extraction(FileFacts(), f"its parser failed ({type(error).__name__})"), None
    stored = Payload.of((text if extraction.text is None else extraction.text).encode(errors="replace"))
    entry = structs.replace(
        entry, text=stored.digest, facts=facts.digest if facts else "", problem=extraction.problem
    )
    return Reading(entry, (stored, facts) if facts else (stored,))


def read_unparsed(content: Content, problem: str) -> Reading:
    """Keep a file searchable although its parser cannot be trusted with it."""
    return read(content, lambda _path, _text: Extraction(FileFacts(), problem))
