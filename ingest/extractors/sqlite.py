"""The schema of a SQLite file, read without a lock and without writing anything beside it."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from lodemap.domain.facts import HERE, USES, FileFacts
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable
from lodemap.ingest.extractors.sql_fragments import fragment_accesses
from lodemap.ingest.extractors.sqlite_wal import MARK, wal_file_of

LARGEST_COPY = 256 * 1024**2


def schema(source: Source) -> Extraction:
    with source.open() as stream:
        if (mark := stream.read(len(MARK))) != MARK:
            if source.extension == "db" or not mark:
                return Extraction(FileFacts())  # Many programs name their own files so.
            raise Unreadable("encrypted, or not a SQLite database")
    parts = Parts()
    with archives.errors_as_unreadable("a SQLite database"), tempfile.TemporaryDirectory() as folder:
        place, options = Path(folder, "copy"), ""
        journal = wal_file_of(source.place) if source.place else None
        if source.place is None:
            place.write_bytes(source.data)
        elif journal and source.size + journal.stat().st_size <= LARGEST_COPY:
            # Even a reader of the log writes to an index beside it, so it reads a copy.
            shutil.copyfile(source.place, place, follow_symlinks=False)
            shutil.copyfile(journal, f"{place}-wal", follow_symlinks=False)
        else:
            place, options = source.place, "?mode=ro&immutable=1"
            parts.problem = "in use and large, so read as of its last checkpoint" if journal else ""
        with closing(sqlite3.connect(place.absolute().as_uri() + options, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            _describe(database, parts)
    return parts.extraction()


def _describe(database: sqlite3.Connection, parts: Parts) -> None:
    listing = "SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
    for name, kind, sql in database.execute(listing).fetchall():
        if name.startswith("sqlite_") or not (table := parts.describe(name, kind)):
            continue
        for access in fragment_accesses(sql or "") if kind == "view" else ():
            parts.point(parts.written, access.kind, HERE, "table", access.table, access.words)
        try:
            columns = database.execute("SELECT name, type, pk FROM pragma_table_xinfo(?)", (name,)).fetchall()
            keys = database.execute(
                'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', (name,)
            ).fetchall()
        except sqlite3.OperationalError:
            continue  # A view of a missing table, or a virtual table whose module is not here.
        for column, declared, is_key in columns:
            others = [(other, to) for own, other, to in keys if own.lower() == column.lower()]
            notes = [declared, "primary key" * bool(is_key), *(f"references {other}" for other, _ in others)]
            parts.describe(f"{table}.{column}", "column", 1, ", ".join(filter(None, notes)))
            for other, to in others:
                parts.point(parts.written, USES, HERE, "table", other, filter(None, [to]))
