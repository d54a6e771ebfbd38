"""Reads stored text for an answer. The log may hold secrets: in files, and from older rules of redaction."""

from typing import TypeVar

import msgspec

from lodemap.domain.anchors import Anchor
from lodemap.domain.files import FileEntry
from lodemap.domain.log import Payloads
from lodemap.domain.mcp_settings import is_agent_settings, without_values
from lodemap.domain.redaction import redact, redact_values
from lodemap.domain.roles import is_secret

T = TypeVar("T")

_MOST_REMEMBERED = 20_000
_clean: set[tuple[str, str]] = set()
"""The paths and digests of files that were found to hold no secret."""


def file_text(payloads: Payloads, entry: FileEntry) -> str | None:
    """With every line at its number. None if the file has no text, or it was erased."""
    content = payloads.payload(entry.text) if entry.text and not is_secret(entry.path) else None
    if content is None:
        return None
    text = content.decode(errors="replace")
    if (entry.path, entry.text) in _clean:
        return text
    shown = redact(without_values(text) if is_agent_settings(entry.path, text) else text, in_file=True)
    if shown == text:
        if len(_clean) >= _MOST_REMEMBERED:
            _clean.clear()
        _clean.add((entry.path, entry.text))
    return shown


def words(content: bytes | None) -> str:
    """A prompt, a command, a summary or a document."""
    return redact((content or b"").decode(errors="replace"))


def record(content: bytes, kind: type[T]) -> T:
    """A note, a card or a decision. An anchor holds only names and digests."""
    if kind is Anchor:
        return msgspec.json.decode(content, type=kind)
    return msgspec.convert(redact_values(msgspec.json.decode(content)), kind)
