"""The one module that knows Kùzu. It imports the library only when a database is opened."""

import csv
import glob
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lodemap.domain.errors import LodemapError

BUFFER_BYTES = 512 << 20
LARGEST_BYTES = 8 << 30
"""Kùzu reserves this much address space. Its default of 8 TB fails in many containers."""


class GraphFailed(LodemapError):
    """Kùzu refused a statement, or could not finish it."""


class Database:
    def __init__(self, connection: Any, file: Path) -> None:
        self._connection = connection
        self._file = file

    def rows(self, statement: str, **parameters: object) -> list[list[Any]]:
        return self.table(statement, parameters)[1]

    def table(
        self, statement: str, parameters: dict[str, object], most: int | None = None
    ) -> tuple[list[str], list[list[Any]]]:
        """The names of a statement's columns, and its first rows."""
        result = self._connection.execute(statement, parameters)
        try:
            return result.get_column_names(), result.get_all() if most is None else result.get_n(most)
        finally:
            result.close()

    def load(self, table: str, rows: Iterable[Sequence[object]], ends: tuple[str, str] | None = None) -> None:
        """Add rows in bulk. `ends` names the node tables that a relationship's rows join."""
        staged = self._file.with_suffix(".csv")
        try:
            with staged.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
            if staged.stat().st_size:
                # Only the serial reader takes a line break inside a value, which a file's name may hold.
                options = "header=false, auto_detect=false, parallel=false, escape='\"'"
                options += f", from='{ends[0]}', to='{ends[1]}'" if ends else ""
                # Kùzu reads the name as a pattern, inside a string.
                source = glob.escape(_openable(staged).as_posix()).replace("\\", "\\\\").replace("'", "\\'")
                self.rows(f"COPY {table} FROM '{source}' ({options})")
        finally:
            staged.unlink(missing_ok=True)


@contextmanager
def open_database(file: Path, *, write: bool = False) -> Iterator[Database]:
    """A damaged file can crash the process, so its checksum must have been verified."""
    kuzu = import_module(engine_name())
    try:
        with (
            kuzu.Database(
                _openable(file).as_posix(),
                read_only=not write,
                buffer_pool_size=BUFFER_BYTES,
                max_db_size=LARGEST_BYTES,
                max_num_threads=min(os.cpu_count() or 1, 2),
            ) as database,
            kuzu.Connection(database) as connection,
        ):
            yield Database(connection, file)
    except RuntimeError as error:
        hint = "Run `lodemap replay graph --reset` to build the graph anew."
        if sys.platform == "win32" and not str(_openable(file)).isascii():
            hint = "Kùzu may not open this path. Move the home to one in ASCII, and set LODEMAP_HOME to it."
        raise GraphFailed(str(error), hint) from error


@cache
def engine_name() -> str:
    """Where Kùzu has no wheel, its fork is installed. Neither reads the other's files."""
    return "kuzu" if find_spec("kuzu") or not find_spec("ladybug") else "ladybug"


def _openable(file: Path) -> Path:
    """On Windows, Kùzu takes a path's UTF-8 for the system's code page. A folder's short name is in ASCII."""
    if sys.platform == "win32" and not str(file).isascii():
        import ctypes

        short = ctypes.create_unicode_buffer(32768)
        if ctypes.windll.kernel32.GetShortPathNameW(str(file.parent), short, len(short)):
            return Path(short.value, file.name)
    return file
