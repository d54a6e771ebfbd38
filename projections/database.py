"""The base of every projection that lives in one SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects import sqlite
from sqlalchemy.pool import StaticPool

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.log import Head
from lodemap.projections.projection import Projection, ProjectionRow, Sources

T = TypeVar("T")

_CHECKPOINT = sql.Table(
    "checkpoint",
    sql.MetaData(),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("hash", sql.Text, nullable=False),
)

# Not the file's fault, so a rebuild would not help.
_CIRCUMSTANCES = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM}


class SqlProjection(Projection):
    """Declare tables on `SCHEMA`, write through `self.db`, and put deferred work in `settle`."""

    SCHEMA: ClassVar[sql.MetaData]
    WATCHED: ClassVar[tuple[str, ...]] = (".db", ".db-wal")

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        is_new = not any(folder.iterdir())
        file = folder / f"{self.NAME}.db"
        self._engine = sql.create_engine("sqlite://", creator=lambda: _connect(file), poolclass=StaticPool)
        sql.event.listen(self._engine, "handle_error", _report_damage)
        self.db = self._engine.connect()
        if is_new:
            self.SCHEMA.create_all(self.db, checkfirst=False)
            _CHECKPOINT.create(self.db)
            self.db.execute(_CHECKPOINT.insert().values(position=0, hash=""))
            self.db.commit()

    def checkpoint(self) -> Head:
        row = self.db.execute(sql.select(_CHECKPOINT)).first()
        if row is None:
            raise ProjectionDamaged("its checkpoint is missing")
        return Head(row.position, row.hash)

    def settle(self) -> None:
        """Do the work that `apply` put off. It shares the checkpoint's transaction."""

    def commit(self, head: Head) -> None:
        self.settle()
        self.db.exec_driver_sql("UPDATE checkpoint SET position = ?, hash = ?", (head.position, head.hash))
        self.db.commit()

    def put(self, table: sql.Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert or replace rows given in column order, without building a dictionary for each."""
        if rows:
            self.db.exec_driver_sql(_put_statement(table), list(rows))

    @contextmanager
    def with_large_cache(self) -> Iterator[None]:
        """For filling an index, whose pages are written in no order."""
        usual = self.db.exec_driver_sql("PRAGMA cache_size").scalar()
        self.db.exec_driver_sql("PRAGMA cache_size = -131072")
        yield
        self.db.exec_driver_sql(f"PRAGMA cache_size = {usual}")

    def rows(self, live: Projection) -> Iterator[ProjectionRow]:
        for table in self.SCHEMA.sorted_tables:
            keys = [number for number, column in enumerate(table.columns) if column.primary_key]
            for row in self.db.execute(sql.select(table)):
                yield str(table.name), " ".join(str(row[number]) for number in keys), tuple(row)

    def close(self) -> None:
        self.db.close()
        self._engine.dispose()


def decode_rows(kind: type[T], rows: Iterable[bytes]) -> list[T]:
    """Records that were stored as MessagePack."""
    try:
        return list(map(msgspec.msgpack.Decoder(kind).decode, rows))
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
        raise ProjectionDamaged(f"a row is unreadable: {error}") from error


@cache
def _put_statement(table: sql.Table) -> str:
    return str(table.insert().prefix_with("OR REPLACE").compile(dialect=sqlite.dialect()))


def _connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, check_same_thread=False)
    try:
        # A power cut may cost the last commits, which the log gives back. With one owner there need be no
        # shared-memory file, which would crash the process if something cut it short.
        connection.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL;"
            "PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=128; PRAGMA journal_size_limit=524288"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _report_damage(context: sql.engine.ExceptionContext) -> None:
    error = context.original_exception
    if type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError):
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _CIRCUMSTANCES:
            raise OSError(f"cannot write a projection: {error}") from error
        raise ProjectionDamaged(str(error)) from error
