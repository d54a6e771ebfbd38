"""Copies a PostgreSQL log's tables to a SQLite log and back, row for row."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import tuple_row

from lodemap.ingest.log.sqlite import SQLiteStore

COLUMNS = {
    "events": "originator_id, originator_version, topic, state",
    "event_index": "position, id, project, name",
    "payloads": "digest, erased_by, salt, data, base, generation",
    "topics": "topic",
}
_PAGES_AT_ONCE = 8
"""Few, since a page's rows may point to hundreds of large payloads."""
_MOST_ROWS_OF_A_PAGE = 291
_GONE = ("42P01", "42703", "58P01")
"""The states for a table, a column or a table's file that is missing."""

Connection = psycopg.Connection[Any]


def copy_out(connection: Connection, file: Path, origin: str) -> set[str]:
    """Within a transaction, into a new file. Returns the tables that could not be read whole."""
    SQLiteStore(file, origin).close()
    damaged = set()
    with closing(sqlite3.connect(file)) as copy, copy:
        for table, columns in COLUMNS.items():
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' for _ in columns.split())})"
            for row in _rows(connection, table):
                if row is not None:
                    with suppress(sqlite3.IntegrityError):
                        copy.execute(insert, row)
                        continue
                damaged.add(table)
    return damaged


def copy_in(connection: Connection, file: Path) -> None:
    """Within a transaction, into empty tables."""
    with closing(sqlite3.connect(file)) as source:
        for table, columns in COLUMNS.items():
            with connection.cursor().copy(f"COPY lodemap.{table} ({columns}) FROM STDIN") as rows:
                for row in source.execute(f"SELECT {columns} FROM {table}"):
                    rows.write_row(row)


def _rows(connection: Connection, table: str) -> Iterator[tuple[Any, ...] | None]:
    """By their place on disk, so that a damaged index or page hides no other rows. None marks a loss."""
    columns = f"SELECT {COLUMNS[table]} FROM lodemap.{table}"
    size = f"SELECT pg_relation_size('lodemap.{table}') / current_setting('block_size')::int"
    pages = None if _select(connection, f"{columns} LIMIT 0") is None else _select(connection, size)
    if pages is None:
        yield None
        return
    for first in range(0, pages[0][0], _PAGES_AT_ONCE):
        places = f"WHERE ctid >= '({first},0)' AND ctid < '({first + _PAGES_AT_ONCE},0)'"
        if (rows := _select(connection, f"{columns} {places}")) is not None:
            yield from rows
            continue
        yield None
        for page in range(first, first + _PAGES_AT_ONCE):
            for row in range(1, _MOST_ROWS_OF_A_PAGE + 1):
                yield from _select(connection, f"{columns} WHERE ctid = '({page},{row})'") or ()


def _select(connection: Connection, statement: str) -> list[Any] | None:
    """None if it meets damage. Any other error, such as a time-out, says nothing of the rows."""
    try:
        with connection.transaction():
            cursor = connection.cursor(binary=True, row_factory=tuple_row)
            return cursor.execute(statement, prepare=False).fetchall()
    except psycopg.Error as error:
        if (error.sqlstate or "").startswith("XX") or error.sqlstate in _GONE:
            return None
        raise
