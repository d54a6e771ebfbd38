"""A document is a note that was saved on purpose: its events, its metadata and its chunks."""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, field

from lodemap.domain.events import Event

LARGEST_DOCUMENT = 2_000_000
_CHUNK_BYTES = 800
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^*`])\1{2,}\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_MARKUP = re.compile(
    r"\]\([^()\s]*\)|https?://[!-~]+|\{#[\w-]+\}|^(?::::|```).*"
    r"|</?(?:div|span|strong|code|p|wbr|br)\b[^<>]{0,300}>",
    re.MULTILINE,
)

EntityName = Annotated[str, Meta(max_length=200, pattern=r"\S")]
Sentence = Annotated[str, Meta(max_length=2000)]


class Entity(Struct, frozen=True, forbid_unknown_fields=True):
    name: EntityName
    type: EntityName = "thing"
    description: Sentence = ""


class Relationship(Struct, frozen=True, forbid_unknown_fields=True):
    source: EntityName = field(name="from")
    target: EntityName = field(name="to")
    type: EntityName = "relates_to"
    description: Sentence = ""


class Metadata(Struct, frozen=True, forbid_unknown_fields=True):
    title: EntityName | None = None
    summary: Sentence = ""
    tags: Annotated[tuple[EntityName, ...], Meta(max_length=100)] = ()
    entities: Annotated[tuple[Entity, ...], Meta(max_length=500)] = ()
    relationships: Annotated[tuple[Relationship, ...], Meta(max_length=2000)] = ()
    files: Annotated[tuple[Sentence, ...], Meta(max_length=500)] = ()
    """The code that it describes, beside the paths that its text names."""


class DocumentHeader(Struct, frozen=True):
    """All that is known of a document but its text and source."""

    name: str
    """The path in the project that it was added from."""
    metadata: Metadata
    described: dict[str, str] = {}
    """Each file that it describes, with the blob that the file then had."""
    beside: tuple[str, ...] = ()
    """The paths that its source and its metadata were read from."""


class DocumentAdded(Event, frozen=True):
    """A document was saved, or replaced. Of a document's events, the one with the latest `at` holds."""

    NAME = "document.added"
    document: str
    at: datetime
    card: str
    text: str
    source: str = ""
    """Empty if the text is its own source."""

    @property
    def version(self) -> str:
        """Another for each save, since the card is salted."""
        return self.card[:16]

    def payloads(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.card, self.text, self.source)))


class DocumentDeleted(Event, frozen=True):
    """A document was removed. The payloads of all its versions are erased with it."""

    NAME = "document.deleted"
    document: str
    at: datetime


class Chunk(Struct, frozen=True, gc=False):
    heading: str
    start: int
    end: int
    text: str


def document_id(name: str) -> str:
    """The same in every home, so that two people's versions of one document meet."""
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def without_markup(text: str) -> str:
    """Addresses, anchors, fences and tags that only lay out a page."""
    return _MARKUP.sub(" ", text)


def chunks_of(text: str) -> list[Chunk]:
    """Whole paragraphs where they fit, and never across a heading."""
    lines = text.split("\n")
    if lines[0] == "---" and "---" in lines[2:200] and re.match(r"[\w-]+:", lines[1]):
        front_matter = lines.index("---", 2) + 1
        lines[:front_matter] = [""] * front_matter
    found: list[Chunk] = []
    for heading, start, end in _paragraphs(lines):
        whole = "\n".join(lines[start - 1 : end])
        if found and found[-1].heading == heading:
            joined = "\n".join(lines[found[-1].start - 1 : end])
            if len(joined.encode()) <= _CHUNK_BYTES:
                found[-1] = Chunk(heading, found[-1].start, end, joined)
                continue
        size = _CHUNK_BYTES if whole.isascii() else _CHUNK_BYTES * len(whole) // len(whole.encode())
        if len(whole) <= 2 * size:
            found.append(Chunk(heading, start, end, whole))
        else:
            pieces = re.findall(rf"(?s).{{1,{size}}}(?:\Z|[\s。，])|.{{1,{size}}}", whole)
            for piece in pieces:
                found.append(Chunk(heading, start, start + piece.rstrip().count("\n"), piece.rstrip()))
                start += piece.count("\n")
    return found


def _paragraphs(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """Each with the headings above it. Those of Markdown and of reStructuredText are known."""
    above: list[tuple[int, str]] = []
    underlines = ["=", "-"]
    start, fence, underlined = 0, "", False
    for number, line in enumerate([*lines, ""], 1):
        if underlined:
            underlined = False
            continue
        following = lines[number] if number < len(lines) else ""
        title: tuple[int, str] | None = None
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif marked := _HEADING.match(line):
            title = len(marked[1]), marked[2].strip().removesuffix(" " + marked[1])
        elif not start and _UNDERLINE.fullmatch(line) and line[0] in "=-*":
            continue
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif not start and line[:1].strip() and _underlines(following, line):
            underlines += [following[0]] * (following[0] not in underlines)
            title, underlined = (underlines.index(following[0]) + 1, line.strip()), True
        if start and (title or not line.strip()):
            yield " > ".join(name for _, name in above), start, number - 1
            start = 0
        if title:
            above = [*(each for each in above if each[0] < title[0]), (title[0], title[1][:200])]
        elif line.strip():
            start = start or number


def _underlines(following: str, line: str) -> bool:
    """Backticks and tildes may open a block of code instead, unless they are as long as the title."""
    return bool(_UNDERLINE.fullmatch(following)) and (following[0] in "=-" or len(following) >= len(line) > 3)
