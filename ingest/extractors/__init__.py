"""Turns one file into facts, by the extractor that its name calls for."""

from pathlib import Path

from msgspec import structs

from lodemap.domain.facts import FileFacts
from lodemap.ingest.extractors.protocol import Extraction, Extractor, Format, Reader, Source, Unreadable
from lodemap.ingest.extractors.registry import format_of, is_ready
from lodemap.ingest.extractors.wiring import reader as wiring

__all__ = [
    "Extraction",
    "Extractor",
    "Format",
    "Reader",
    "Source",
    "Unreadable",
    "extract",
    "extractor_version",
    "is_streamed",
    "language_of",
]


def language_of(path: str, text: str = "") -> str:
    """The language or format that a file's name implies, or else its first line; "" if neither does."""
    return format_of(path, text).language


def is_streamed(path: str) -> bool:
    """Whether its extractor opens the file itself, so that it may be binary and of any size."""
    return format_of(path).streamed


def extractor_version(path: str) -> str:
    """The name and version of what reads this path, or "" if nothing does. No parser is loaded."""
    found = format_of(path)
    if found.extractor is None:
        return ""
    if not is_ready(found):
        return f"without {found.extra}"
    return found.extractor.version + f"+{wiring.VERSION}" * bool(wiring.conventions_of(found.language))


def extract(path: str, content: str | bytes | Path) -> Extraction:
    """The facts in a text, whose lines end in `\\n`; or in a streamed format's bytes, or its file on disk."""
    found = format_of(path, content if isinstance(content, str) else "")
    if found.extractor is None:
        return Extraction(FileFacts())
    if not is_ready(found):
        return Extraction(FileFacts(), f"reading it needs {found.extra}, which is not installed")
    if isinstance(content, Path):
        source = Source(path, place=content)
    elif isinstance(content, bytes):
        source = Source(path, data=content)
    else:
        source = Source(path, data=content.encode()) if found.streamed else Source(path, content)
    if found.streamed and not source.size:
        return Extraction(FileFacts())
    try:
        read = found.extractor.extract(source)
    except Unreadable as error:
        return Extraction(FileFacts(), str(error))
    if read.text is not None:
        return read
    return structs.replace(read, facts=wiring.with_wiring(read.facts, found.language, path, source.text))
