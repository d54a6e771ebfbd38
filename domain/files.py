"""A file of a checkout, as a scan saw it."""

from enum import StrEnum
from sys import intern

from msgspec import Struct
from msgspec.structs import force_setattr


class Role(StrEnum):
    """What a file is for."""

    SOURCE = "source"
    TEST = "test"
    DOCUMENT = "document"
    EXAMPLE = "example"
    CONFIG = "config"
    DATA = "data"
    TRANSLATION = "translation"
    GENERATED = "generated"
    VENDORED = "vendored"
    MINIFIED = "minified"
    BINARY = "binary"


class FileEntry(Struct, frozen=True, array_like=True, gc=False):
    """One version of one file. It depends on the bytes, the path and the extractor's version alone."""

    path: str
    """Relative to the checkout's root, with `/`."""
    blob: str
    """Git's id for the bytes (computed without Git too), or "" for a file that was not read.

    A huge file, or a database that may be in use, has `~` and a digest of its size, time and ends.
    """
    size: int
    role: Role
    language: str = ""
    extractor: str = ""
    """The name and version of what read it; a new one makes the next scan read it again."""
    text: str = ""
    """The payload that holds its text, as UTF-8 with `\\n` line ends. For data, that is an outline."""
    facts: str = ""
    """The payload that holds its `FileFacts`."""
    problem: str = ""
    """Why it was skipped, or only partly understood."""

    def __post_init__(self) -> None:
        """The scanner and several projections each hold every entry, and so can share its strings."""
        for name in ("path", "blob", "language", "extractor", "text", "facts"):
            force_setattr(self, name, intern(getattr(self, name)))
