"""The `vectors` projection: one vector for each passage, by the installed model. It holds no words."""

from collections.abc import Collection, Iterator, Mapping, Sequence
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
from lodemap.projections.projection import Projection, ProjectionRow, Sources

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
    """The runner applies erasures. Embedding is slow, so vectors are added apart from it, by `store`."""

    NAME = "vectors"
    VERSION = 1
    EVENTS = (PayloadsErased,)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self.db.exec_driver_sql("PRAGMA secure_delete=ON")
        self._model = ""
        self._stored: dict[str, bytes] = {}
        self._matrices: WeakKeyDictionary[ChunkIndex, Matrix] = WeakKeyDictionary()
        self._erased: set[str] = set()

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
        rows = {key: vector.astype(np.float16).tobytes() for key, vector in zip(keys, vectors, strict=True)}
        self.put(_VECTORS, [(key, model, vector) for key, vector in rows.items()])
        self.db.commit()
        self._stored.update(rows)
        self._matrices.clear()

    def rows(self, live: Projection) -> Iterator[ProjectionRow]:
        """None: vectors come from the model as passages are asked for, not from events."""
        return iter(())

    def apply(self, recorded: Recorded) -> None:
        if isinstance(recorded.event, PayloadsErased):
            self._erased.update(recorded.event.digests)

    def commit(self, head: Head) -> None:
        erased, self._erased = self._erased, set()
        if erased:
            # A concept's words come from many payloads, so any erasure takes its vector.
            erased.add("concept")
            keys = self.db.scalars(sql.select(_VECTORS.c.key)).all()
            self._drop([key for key in keys if not erased.isdisjoint(key.split(":"))])
        super().commit(head)
        if erased:
            self.db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

    def _drop(self, keys: Collection[str]) -> None:
        if keys:
            self.db.execute(
                _VECTORS.delete().where(_VECTORS.c.key == sql.bindparam("gone")), [{"gone": k} for k in keys]
            )
        for key in keys:
            self._stored.pop(key, None)
        self._matrices.clear()
