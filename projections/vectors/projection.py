"""The `vectors` projection: one vector for each passage, by the installed model. It holds no words."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import sqlalchemy as sql
from numpy.typing import NDArray

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.events import Recorded
from lodemap.domain.log import Head
from lodemap.domain.payloads import PayloadsErased
from lodemap.projections.database import SqlProjection
from lodemap.projections.documents.chunk_index import ChunkIndex, ChunkScores, TextChunk
from lodemap.projections.documents.projection import Documents
from lodemap.projections.documents.repository_notes import NOTE_KEY, searched_documents
from lodemap.projections.projection import Projection, ProjectionRow, Sources
from lodemap.projections.tables import Tables
from lodemap.projections.vectors.memory_index import concept_chunks, memory_chunks

_SCHEMA = sql.MetaData()
_VECTORS = sql.Table(
    "vectors",
    _SCHEMA,
    sql.Column("key", sql.Text, primary_key=True),
    sql.Column("model", sql.Text, nullable=False),
    sql.Column("vector", sql.LargeBinary, nullable=False),
)
_SHORTLIST = 2000
_EXACT = 8000
"""Beyond so many vectors, their signs choose a shortlist, and only that is compared in full."""


class Matrix:
    """A chunk index's vectors."""

    def __init__(self, passages: Sequence[TextChunk], stored: Mapping[str, bytes]) -> None:
        self.missing = [passage for passage in passages if passage.key not in stored]
        self._size = len(passages)
        self._places = np.array([n for n, passage in enumerate(passages) if passage.key in stored], np.int64)
        rows = [stored[passage.key] for passage in passages if passage.key in stored]
        if len(set(map(len, rows))) > 1:
            raise ProjectionDamaged("its vectors differ in length")
        width = len(rows[0]) // 2 if rows else 0
        self._rows = np.frombuffer(b"".join(rows), np.float16).reshape(len(rows), width).astype(np.float32)
        if len(rows) > _EXACT:
            self._centre = self._rows.mean(axis=0)
            self._signs = np.ascontiguousarray(_signs(self._rows > self._centre).T)

    def cosines(self, question: ChunkScores) -> ChunkScores:
        """For each passage; 0 for one that has no vector yet, or is far away."""
        found = np.zeros(self._size, np.float32)
        if len(self._rows) > _EXACT:
            distances = np.zeros(len(self._rows), np.uint16)
            for column, word in zip(self._signs, _signs(question[None] > self._centre)[0], strict=True):
                distances += np.bitwise_count(column ^ word)
            near = np.argpartition(distances, _SHORTLIST)[:_SHORTLIST]
            found[self._places[near]] = np.einsum("ij,j->i", self._rows[near], question)
        elif len(self._rows):
            found[self._places] = np.einsum("ij,j->i", self._rows, question)
        return found


def _signs(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1).view(np.uint64)


class Vectors(SqlProjection):
    """Each commit drops the vectors of passages that are gone. Embedding is slow, so it is on demand."""

    NAME = "vectors"
    VERSION = 4
    EVENTS = (PayloadsErased,)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self.db.exec_driver_sql("PRAGMA secure_delete=ON")
        self._model = ""
        self._stored: dict[str, bytes] = {}
        self._matrices: WeakKeyDictionary[ChunkIndex, Matrix] = WeakKeyDictionary()
        self._erased: set[str] | None = None
        """Since the last commit, if there was an erasure."""

    def matrix(self, model: str, chunk_index: ChunkIndex) -> Matrix:
        stored = self.stored(model)
        if chunk_index not in self._matrices:
            self._matrices[chunk_index] = Matrix(chunk_index.passages, stored)
        return self._matrices[chunk_index]

    def stored(self, model: str) -> Mapping[str, bytes]:
        """By key. Another model's vectors are dropped."""
        if model != self._model:
            self.db.execute(_VECTORS.delete().where(_VECTORS.c.model != model))
            self.db.commit()
            self._stored = {row.key: row.vector for row in self.db.execute(sql.select(_VECTORS))}
            self._model = model
            self._matrices.clear()
        return self._stored

    def store(self, model: str, keys: Sequence[str], vectors: ChunkScores) -> None:
        self.stored(model)
        rows = {key: _packed(vector) for key, vector in zip(keys, vectors, strict=True)}
        self.put(_VECTORS, [(key, model, vector) for key, vector in rows.items()])
        self.db.commit()
        self._stored.update(rows)
        self._matrices.clear()

    def rows(self, live: Projection) -> Iterator[ProjectionRow]:
        """A rebuilt copy first embeds each current passage that `live` has a vector for."""
        assert isinstance(live, Vectors)
        held = live.db.execute(sql.select(_VECTORS.c.key, _VECTORS.c.model)).all()
        chunks = self._chunks(self.sources.get(Tables).checkouts()) if held else {}
        if live is not self:
            self.db.execute(_VECTORS.delete())
            for key, model in held:
                if key in chunks and (vectors := self.sources.embed(model, [chunks[key].prose])) is not None:
                    self.put(_VECTORS, [(key, model, _packed(vectors[0]))])
        installed = {
            model for model in {row.model for row in held} if self.sources.embed(model, []) is not None
        }
        for key, model, vector in self.db.execute(sql.select(_VECTORS)).all():
            # The next use drops a replaced model's vectors, and an erasure those of former concepts.
            is_spare = key.startswith(("concept:", NOTE_KEY)) and key not in chunks
            if not is_spare and model in installed:
                yield "vectors", key, vector

    def apply(self, recorded: Recorded) -> None:
        assert isinstance(recorded.event, PayloadsErased)
        self._erased = {*(self._erased or ()), *recorded.event.digests}

    def commit(self, head: Head) -> None:
        keys = self.db.scalars(sql.select(_VECTORS.c.key)).all()
        chunks = self._chunks(()) if keys else {}
        self._drop([key for key in keys if self._is_gone(key, chunks)])
        super().commit(head)
        if self._erased is not None:
            self.db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
        self._erased = None

    def _is_gone(self, key: str, chunks: Mapping[str, TextChunk]) -> bool:
        if key.startswith("concept:"):
            return self._erased is not None  # Its words come from many payloads.
        if key.startswith(NOTE_KEY):
            return key.split(":")[1] in (self._erased or ())  # Until then another checkout may have it.
        return key not in chunks

    def _chunks(self, checkouts: Iterable[str]) -> dict[str, TextChunk]:
        """Every current passage by its key, with the concepts and notes of these checkouts."""
        chunks = [*self.sources.get(Documents).library().chunk_index.passages, *memory_chunks(self.sources)]
        for checkout in checkouts:
            chunks += concept_chunks(self.sources, checkout)
            chunks += searched_documents(self.sources, checkout).chunk_index.passages
        return {chunk.key: chunk for chunk in chunks}

    def _drop(self, keys: Collection[str]) -> None:
        if keys:
            self.db.execute(
                _VECTORS.delete().where(_VECTORS.c.key == sql.bindparam("gone")), [{"gone": k} for k in keys]
            )
            for key in keys:
                self._stored.pop(key, None)
            self._matrices.clear()


def _packed(vector: ChunkScores) -> bytes:
    return vector.astype(np.float16).tobytes()
