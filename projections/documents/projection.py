"""The `documents` projection. Words are read from the log's payloads, and kept only in memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct

from lodemap.domain.concepts import slug
from lodemap.domain.documents import (
    Chunk,
    DocumentAdded,
    DocumentDeleted,
    DocumentHeader,
    chunks_of,
    without_markup,
)
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.redaction import redact
from lodemap.projections.documents.chunk_index import ChunkIndex, ChunkScores, TextChunk
from lodemap.projections.event_table import EventTableProjection
from lodemap.projections.moves import Moves
from lodemap.projections.projection import Sources

Origin = Literal["saved", "repository"]

_SHORTEST_BYTES = 40
_UNSAVED = 0.8
"""What a repository's note counts beside a document that someone saved on purpose."""


class DocumentSummary(Struct, kw_only=True):
    id: str
    name: str
    title: str
    summary: str
    tags: list[str]
    added: datetime
    files: list[str]
    """The code that it describes, as it is named now."""
    changed: list[str]
    """Those of its files that have changed or gone since it was added."""
    stale: bool
    version: str = ""
    origin: Origin = "saved"
    """A repository's decision records and design notes are recalled as they stand, without being saved."""


class Document(Struct, frozen=True):
    event: DocumentAdded
    card: DocumentHeader
    passages: list[TextChunk]
    origin: Origin = "saved"
    """For a repository's note, `event` was never recorded, and names the payload of the file's text."""

    @property
    def title(self) -> str:
        return self.card.metadata.title or self.card.name

    def summarised(self, moves: Moves) -> DocumentSummary:
        card, files, changed = self.card, [], []
        for path, blob in card.described.items():
            now = moves.now(path, blob)
            files.append(now or path)
            if now is None or moves.files[now].blob != blob:
                changed.append(now or path)
        return DocumentSummary(
            id=self.event.document,
            name=card.name,
            title=self.title,
            summary=card.metadata.summary,
            tags=list(card.metadata.tags),
            added=self.event.at,
            files=files,
            changed=changed,
            stale=bool(changed),
            version=self.event.version,
            origin=self.origin,
        )


class DocumentEdge(Struct, frozen=True):
    """An edge between entities, files or concepts, and the document that states it."""

    source: str
    relation: str
    target: str
    document: str


class CurrentDocuments:
    """The documents that there are now."""

    def __init__(self, documents: Mapping[str, Document], left_out: int = 0) -> None:
        self.documents = documents
        self.left_out = left_out
        """How many of the repository's notes were too large to be among them."""
        self.chunk_index = ChunkIndex(
            [passage for document in documents.values() for passage in document.passages]
        )
        self.spans: dict[str, slice] = {}
        """Where each document lies in the chunk index."""
        at = 0
        for key, document in documents.items():
            self.spans[key] = slice(at, at := at + len(document.passages))

    @cached_property
    def worths(self) -> ChunkScores:
        """For each chunk, what its score is multiplied by."""
        found = np.ones(len(self.chunk_index.passages), np.float32)
        for key, document in self.documents.items():
            if len(document.passages) > 1:
                # One that is hardly more than its heading would win by the words of the title.
                sizes = [len(without_markup(each.text).strip().encode()) for each in document.passages]
                found[self.spans[key]] = np.clip(np.array(sizes) / _SHORTEST_BYTES, 0.1, 1)
            if document.origin == "repository":
                found[self.spans[key]] *= _UNSAVED
        return found

    @cached_property
    def naming(self) -> dict[str, list[tuple[str, str]]]:
        """For the slug of each entity and file, the documents that have it, and how they spell it."""
        found = defaultdict(list)
        for key, document in self.documents.items():
            for name in (
                *(entity.name for entity in document.card.metadata.entities),
                *document.card.described,
            ):
                found[slug(name)].append((key, name))
        return dict(found)

    @cached_property
    def facts(self) -> dict[str, list[DocumentEdge]]:
        """By the slug of either end."""
        found = defaultdict(list)
        for key, document in self.documents.items():
            for each in document.card.metadata.relationships:
                for end in (each.source, each.target):
                    found[slug(end)].append(DocumentEdge(each.source, each.type, each.target, key))
        return dict(found)


class Documents(EventTableProjection):
    NAME = "documents"
    VERSION = 1
    EVENTS = (DocumentAdded, DocumentDeleted, PayloadsErased)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._library: CurrentDocuments | None = None
        self._opened: dict[DocumentAdded, Document | None] = {}

    def changed(self, erased: tuple[str, ...]) -> None:
        self._library = None
        if gone := set(erased):
            self._opened = {e: kept for e, kept in self._opened.items() if gone.isdisjoint(e.payloads())}

    def library(self) -> CurrentDocuments:
        if self._library is None:
            latest = {event.document: event for event in self._in_order()}
            live = [event for _, event in sorted(latest.items()) if isinstance(event, DocumentAdded)]
            self._opened = {event: self._opened.get(event) or self._open(event) for event in live}
            self._library = CurrentDocuments({e.document: kept for e, kept in self._opened.items() if kept})
        return self._library

    def payloads_of(self, document: str) -> list[str]:
        """All that must be erased to forget a document, its earlier versions included."""
        return [digest for e in self._in_order() if e.document == document for digest in e.payloads()]

    def next_time(self, document: str, now: datetime) -> datetime:
        """The `at` of a change that must win over all before it, however wrong another's clock was."""
        return max(
            [now, *(e.at + timedelta(microseconds=1) for e in self._in_order() if e.document == document)]
        )

    def text(self, digest: str) -> str:
        return redact((self.sources.payload(digest) or b"").decode(), in_file=True)

    def _in_order(self) -> list[DocumentAdded | DocumentDeleted]:
        own = [
            (e.at, key, e)
            for key, e in self.events().items()
            if isinstance(e, DocumentAdded | DocumentDeleted)
        ]
        return [event for _, _, event in sorted(own)]

    def _open(self, event: DocumentAdded) -> Document | None:
        card, text = self.read(event.card, DocumentHeader), self.text(event.text)
        if not card or not text:
            return None
        metadata, passages = card.metadata, []
        key, title = f"{event.text}:{event.card}", metadata.title or card.name
        entities = (f"{entity.name} {entity.description}".strip() for entity in metadata.entities)
        if about := "\n".join(filter(None, [metadata.summary, ", ".join(metadata.tags), *entities])):
            passages.append(TextChunk(f"{key}:about", "document", event.document, title, about[:4000]))
        passages += text_chunks(key, event.document, title, chunks_of(text))
        return Document(
            event, card, passages or [TextChunk(f"{key}:0", "document", event.document, title, "")]
        )


def text_chunks(key: str, document: str, title: str, chunks: Sequence[Chunk]) -> list[TextChunk]:
    """Each under a heading that begins with the title."""
    found = []
    for number, chunk in enumerate(chunks):
        heading = chunk.heading if chunk.heading.startswith(title) else f"{title} > {chunk.heading}"
        fields = heading.removesuffix(" > "), chunk.text, chunk.start, chunk.end
        found.append(TextChunk(f"{key}:{number}", "document", document, *fields))
    return found
