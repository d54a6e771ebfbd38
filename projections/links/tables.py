"""The tables of the `links` projection. Files with equal symbols or links share those rows."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any
from zlib import crc32

import sqlalchemy as sql

from lodemap.domain.facts import Symbol
from lodemap.projections.links.edges import Link
from lodemap.projections.links.index import MappedFile
from lodemap.projections.record_table import RecordTable

SCHEMA = sql.MetaData()
FILES = RecordTable("files", SCHEMA, MappedFile, ("checkout", "path"), sql.Column("checkout", sql.Text))
RESOLVED = sql.Table(
    "resolved",
    SCHEMA,
    *(sql.Column(name, sql.Text, primary_key=True) for name in ("checkout", "path")),
    *(sql.Column(name, sql.Integer, index=True) for name in ("symbol_set", "added_set", "link_set")),
    sql.Column("stamp", sql.LargeBinary),
    sql.Column("unfollowed", sql.Text),
    *(sql.Column(name, sql.LargeBinary) for name in ("edges", "consulted")),
)
COMPILED = sql.Table(
    "compiled",
    SCHEMA,
    *(sql.Column(name, sql.Text, primary_key=True) for name in ("checkout", "path")),
    sql.Column("file", sql.LargeBinary),
)
"""What the latest SCIP index said of a file, whether or not it has changed since."""
ROUTES = sql.Table(
    "route_tables",
    SCHEMA,
    sql.Column("checkout", sql.Text, primary_key=True),
    sql.Column("routes", sql.LargeBinary),
)
SETS: dict[str, RecordTable[Any]] = {
    name: RecordTable(
        f"{name}s",
        SCHEMA,
        kind,
        ("id", "number"),
        sql.Column("id", sql.Integer),
        sql.Column("number", sql.Integer),
        sql.Column("lookup", sql.Integer, index=True),
    )
    for name, kind in (("symbol_set", Symbol), ("added_set", Symbol), ("link_set", Link))
}
"""By the column of `resolved` that names a set. Added symbols are made by linking, as routes are."""

for _view in (
    "symbols AS "
    + " UNION ALL ".join(
        'SELECT checkout, path, name, kind, start AS first_line, "end" AS last_line'
        f" FROM resolved JOIN {each}s ON id = {each}"
        for each in ("symbol_set", "added_set")
    ),
    "links AS SELECT checkout, resolved.path AS path, source AS symbol, kind, link_sets.path AS target_path,"
    " link_sets.symbol AS target_symbol, certain, line FROM resolved JOIN link_sets ON id = link_set",
):
    sql.event.listen(SCHEMA, "after_create", sql.DDL(f"CREATE VIEW {_view}"))  # type: ignore[no-untyped-call]


def set_id(encoded: bytes) -> int:
    return int.from_bytes(blake2b(encoded, digest_size=8).digest(), signed=True)


def lookup_key(record: Symbol | Link) -> int:
    """Short to index, and shared by some others, so what is found by it must be checked."""
    return link_key(record.path, record.symbol) if isinstance(record, Link) else name_key(record.name)


def name_key(name: str) -> int:
    """Case and qualifiers do not count."""
    return crc32(name.rpartition(".")[2].lower().encode(errors="replace")) >> 9


@lru_cache(maxsize=4096)
def link_key(path: str, symbol: str) -> int:
    """Of where a link leads. The links to all symbols of one name lie together, within `link_keys`."""
    return name_key(symbol) << 24 | crc32(f"{path}#{symbol}".encode(errors="replace")) >> 8


def link_keys(name: str) -> tuple[int, int]:
    return name_key(name) << 24, name_key(name) << 24 | 0xFFFFFF
