"""Stores a kind of record in a table with one column for each field, so that people can query it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import msgspec
import sqlalchemy as sql
from msgspec import Struct, inspect

from lodemap.domain.errors import ProjectionDamaged

R = TypeVar("R", bound=Struct)

_COLUMN_TYPES: dict[type, Any] = {
    inspect.IntType: sql.Integer,
    inspect.BoolType: sql.Integer,
    inspect.FloatType: sql.Float,
}
_BATCH = 500
_SEQUENCES = (inspect.ListType, inspect.VarTupleType)


class RecordTable(Generic[R]):
    """Times are ISO 8601 text, and lists are JSON. The `leading` columns come before the record's own."""

    def __init__(
        self, name: str, schema: sql.MetaData, kind: type[R], key: Sequence[str], *leading: sql.Column[Any]
    ) -> None:
        described = inspect.type_info(kind)
        assert isinstance(described, inspect.StructType)
        types = {field.name: _without_none(field.type) for field in described.fields}
        self._columns = [
            sql.Column(name, _COLUMN_TYPES.get(type(each), sql.Text)) for name, each in types.items()
        ]
        self._json = [number for number, each in enumerate(types.values()) if isinstance(each, _SEQUENCES)]
        self._kind, self._names = kind, None if described.array_like else list(types)
        self.table = sql.Table(
            name, schema, *leading, *self._columns, sql.PrimaryKeyConstraint(*key), sqlite_with_rowid=False
        )
        self.c = self.table.c
        self.fields = list(types)

    def row(self, record: R, *leading: object) -> tuple[Any, ...]:
        values = list(msgspec.to_builtins(msgspec.structs.astuple(record)))
        for number in self._json:
            values[number] = msgspec.json.encode(values[number]).decode()
        return *leading, *values

    def select(self, db: sql.Connection, *where: sql.ColumnElement[bool]) -> list[R]:
        """In the order of the key."""
        return list(self.stream(db, *where))

    def stream(self, db: sql.Connection, *where: sql.ColumnElement[bool]) -> Iterator[R]:
        """As `select`, with few rows in memory at once."""
        found = db.execute(sql.select(*self._columns).where(*where).order_by(*self.table.primary_key))
        for rows in found.partitions(_BATCH):
            yield from self.records(rows)

    def records(self, found: Iterable[Sequence[Any]]) -> list[R]:
        rows: list[Any] = list(map(list, found))
        try:
            for number in self._json:
                for row in rows:
                    row[number] = msgspec.json.decode(row[number])
            if self._names:
                rows = [dict(zip(self._names, row, strict=True)) for row in rows]
            return msgspec.convert(rows, list[self._kind], strict=False)  # type: ignore[name-defined]
        except (msgspec.DecodeError, TypeError) as error:
            raise ProjectionDamaged(f"a row is unreadable: {error}") from error


def _without_none(kind: inspect.Type) -> inspect.Type:
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind
