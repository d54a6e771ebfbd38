"""The `text` projection: every file version that some checkout holds, indexed once."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.events import Recorded
from lodemap.domain.facts import decode_symbols
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import CheckoutRemoved, ProjectRemoved
from lodemap.domain.scans import FilesScanned
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources
from lodemap.projections.redacted import file_text
from lodemap.projections.tables import Tables
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.documents import TermCounts, index_document, read_bag, read_sequence
from lodemap.projections.text.outline import Outline, outline
from lodemap.projections.text.postings_file import SUFFIX, PostingsFile
from lodemap.projections.text.terms import forget_tokens

_SCHEMA = sql.MetaData()
_DOCUMENTS = sql.Table(
    "documents",
    _SCHEMA,
    sql.Column("path", sql.Text, primary_key=True),
    sql.Column("version", sql.Text, primary_key=True),
    sql.Column("bag", sql.LargeBinary, nullable=False),
    sql.Column("sequence", sql.LargeBinary, nullable=False),
)
_ONE = (_DOCUMENTS.c.path == sql.bindparam("at")) & (_DOCUMENTS.c.version == sql.bindparam("of"))
_READ_ONE = sql.select(_DOCUMENTS.c.bag, _DOCUMENTS.c.sequence).where(_ONE)
_BATCH = 500


class TextIndex(SqlProjection):
    NAME = "text"
    VERSION = 1
    EVENTS = (FilesScanned, CheckoutRemoved, ProjectRemoved)
    SCHEMA = _SCHEMA
    WATCHED = (*SqlProjection.WATCHED, SUFFIX)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._touched: set[str] = set()
        self._corpora: dict[str, tuple[int, Corpus]] = {}

    def corpus(self, checkout: str) -> Corpus:
        tables = self.sources.get(Tables)
        revision = tables.state(checkout).revision
        if checkout not in self._corpora:
            self._corpora[checkout] = -1, Corpus(self, PostingsFile(self.folder, checkout))
        known, corpus = self._corpora.pop(checkout)  # An update that fails must leave none behind.
        if known != revision:
            corpus.update(tables.files(checkout))
        self._corpora[checkout] = revision, corpus
        return corpus

    def bags(self, entries: Sequence[FileEntry]) -> list[TermCounts]:
        wanted = {(entry.path, _version(entry)) for entry in entries}
        rows = self._rows([entry.path for entry in entries], _DOCUMENTS.c.bag)
        stored = {(path, version): bag for path, version, bag in rows if (path, version) in wanted}
        if len(stored) != len(wanted):
            raise ProjectionDamaged("a file is missing from the text index")
        return [read_bag(stored[entry.path, _version(entry)]) for entry in entries]

    def outline(self, entry: FileEntry) -> Outline:
        row = self.db.execute(_READ_ONE, {"at": entry.path, "of": _version(entry)}).first()
        if row is None:
            raise ProjectionDamaged("a file is missing from the text index")
        bag = read_bag(row.bag)
        symbols = decode_symbols(self._payload(entry.facts))
        return outline(bag.vocabulary(), read_sequence(row.sequence, bag), symbols)

    def text(self, entry: FileEntry) -> str:
        return file_text(self.sources, entry) or ""

    def unredacted(self, entry: FileEntry) -> str:
        return self._payload(entry.text).decode(errors="replace")

    def apply(self, recorded: Recorded) -> None:
        if isinstance(event := recorded.event, FilesScanned):
            delta = event.read(self.sources)
            self._touched.update(delta.removed, (entry.path for entry in delta.changed))
        else:
            self._touched.update(self.db.scalars(sql.select(_DOCUMENTS.c.path)))
            self._close_corpora()
            PostingsFile(self.folder, event.checkout if isinstance(event, CheckoutRemoved) else "*").delete()

    def settle(self) -> None:
        """Index only the versions that are still held at the end, and drop those that no longer are."""
        if not self._touched:
            return
        tables = self.sources.get(Tables)
        touched, self._touched = sorted(self._touched), set()
        checkouts = [tables.files(checkout) for checkout in tables.checkouts()]
        held = {(p, _version(files[p])): files[p] for p in touched for files in checkouts if p in files}
        stored = {(path, version) for path, version in self._rows(touched)}
        self._release(sorted(stored - held.keys()))
        new = [entry for key, entry in held.items() if key not in stored]
        for start in range(0, len(new), _BATCH):
            self.sources.reporter.progress("Indexing", start, len(new))
            self.put(_DOCUMENTS, [self._index(entry) for entry in new[start : start + _BATCH]])
        self.sources.reporter.progress("Indexing", len(new), len(new))
        if len(new) > _BATCH:
            forget_tokens()

    def release_memory(self) -> None:
        for _, corpus in self._corpora.values():
            corpus.release_memory()

    def close(self) -> None:
        self._close_corpora()
        super().close()

    def _close_corpora(self) -> None:
        while self._corpora:
            self._corpora.popitem()[1][1].close()

    def _release(self, keys: list[tuple[str, str]]) -> None:
        if keys:
            self.db.execute(_DOCUMENTS.delete().where(_ONE), [{"at": at, "of": of} for at, of in keys])

    def _index(self, entry: FileEntry) -> tuple[str, str, bytes, bytes]:
        symbols = decode_symbols(self._payload(entry.facts))
        return entry.path, _version(entry), *index_document(entry.path, self._payload(entry.text), symbols)

    def _payload(self, digest: str) -> bytes:
        return (self.sources.payload(digest) if digest else None) or b""

    def _rows(self, paths: list[str], *more: sql.Column[bytes]) -> Iterator[Any]:
        select = sql.select(_DOCUMENTS.c.path, _DOCUMENTS.c.version, *more)
        for start in range(0, len(paths), _BATCH):
            yield from self.db.execute(select.where(_DOCUMENTS.c.path.in_(paths[start : start + _BATCH])))


def _version(entry: FileEntry) -> str:
    return f"{entry.text[:16]}:{entry.facts[:16]}"
