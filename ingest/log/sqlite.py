"""The log's store on SQLite, built on eventsourcing's recorder. No other module speaks SQL to the log."""

import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from eventsourcing.persistence import OperationalError, PersistenceError, StoredEvent
from eventsourcing.sqlite import (
    SQLiteAggregateRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteCursor,
    SQLiteDatastore,
)

from lodemap.domain.catalog import UPGRADE_HINT, event_class
from lodemap.domain.errors import LodemapError, LogDamaged, LogTooNew
from lodemap.ingest.log.chain import DAMAGE_HINT, split_topic
from lodemap.ingest.log.sqlite_schema import FORMAT, STREAM, TABLES, TRIGGERS
from lodemap.ingest.log.store import Erased, IndexRow, Row, Unchanged, stored_payload
from lodemap.ingest.payloads import Payload

BUSY_SECONDS = 60
_VARIABLES = 500
_LATEST_LIKELY_FORMAT = 999
_RECOVERY_HINT = "Run `lodemap log recover`. It keeps this file, and salvages it and the backups."
# SQLite lets any column hold any type; the casts turn such damage into a failed check, not a crash.
_EVENT = "originator_version, CAST(topic AS BLOB), CAST(state AS BLOB)"
_PAYLOAD = "digest, erased_by, CAST(salt AS BLOB), CAST(data AS BLOB)"
_JOIN = f"CROSS JOIN events ON originator_id = '{STREAM}' AND originator_version = position"


class _DurablePool(SQLiteConnectionPool):
    def _create_connection(self) -> SQLiteConnection:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                connection = super()._create_connection()
                break
            except sqlite3.OperationalError as error:
                # Two processes that switch a new file to WAL at once are not covered by the busy time-out.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with connection.cursor() as cursor:
            cursor.connection.text_factory = lambda text: text.decode("utf-8", "replace")
            cursor.execute("PRAGMA synchronous = FULL")
            cursor.execute("PRAGMA fullfsync = ON")
            cursor.execute("PRAGMA checkpoint_fullfsync = ON")
            cursor.execute("PRAGMA secure_delete = ON")
            cursor.execute("PRAGMA journal_size_limit = 8388608")
        return connection


class _Recorder(SQLiteAggregateRecorder):
    """Lends the recorder's statements to a transaction that also writes payloads."""

    def create_within(self, cursor: SQLiteCursor) -> None:
        self._create_table(cursor)

    def insert_within(self, cursor: SQLiteCursor, rows: Sequence[Row]) -> None:
        self._insert_events(cursor, [StoredEvent(STREAM, row.position, row.topic, row.state) for row in rows])


class _Transaction:
    def __init__(self, cursor: SQLiteCursor, recorder: _Recorder) -> None:
        self._cursor = cursor
        self._recorder = recorder

    def select(self, statement: str, *parameters: object) -> list[Any]:
        self._cursor.execute(statement, parameters)
        return list(self._cursor.fetchall())

    def last(self) -> Row | None:
        found = self.select(
            f"SELECT {_EVENT} FROM events WHERE originator_id = ? ORDER BY originator_version DESC LIMIT 1",
            STREAM,
        )
        return _row(*found[0]) if found else None

    def holds_event(self, event_id: str) -> bool:
        return bool(self.select("SELECT 1 FROM event_index WHERE id = ?", event_id))

    def satisfies(self, condition: Unchanged) -> bool:
        return not self.select(
            f"SELECT 1 FROM event_index WHERE position > ? AND name IN ({_slots(condition.names)}) LIMIT 1",
            condition.after,
            *condition.names,
        )

    def missing_payloads(self, digests: Collection[str]) -> list[str]:
        wanted = list(digests)
        held: set[str] = set()
        for start in range(0, len(wanted), _VARIABLES):
            part = wanted[start : start + _VARIABLES]
            found = self.select(f"SELECT digest FROM payloads WHERE digest IN ({_slots(part)})", *part)
            held.update(digest for (digest,) in found)
        return [digest for digest in wanted if digest not in held]

    def insert_events(self, rows: Sequence[Row], index: Sequence[IndexRow]) -> None:
        self._recorder.insert_within(self._cursor, rows)
        self._cursor.executemany(
            "INSERT INTO event_index VALUES (?, ?, ?, ?)",
            [(row.position, row.id, row.project, row.name) for row in index],
        )
        self._cursor.executemany("INSERT OR IGNORE INTO topics VALUES (?)", {(row.topic,) for row in rows})

    def insert_payloads(self, payloads: Collection[Payload]) -> None:
        self._cursor.executemany(
            "INSERT INTO payloads VALUES (?, NULL, ?, ?) ON CONFLICT (digest) DO UPDATE"
            " SET erased_by = NULL, salt = excluded.salt, data = excluded.data"
            " WHERE length(excluded.salt) = 0 AND data IS NOT excluded.data",
            [(payload.digest, payload.salt, payload.data) for payload in payloads],
        )

    def erase_payloads(self, digests: Collection[str], position: int) -> None:
        self._cursor.executemany(
            "INSERT INTO payloads VALUES (?, ?, NULL, NULL) ON CONFLICT (digest) DO UPDATE"
            " SET erased_by = excluded.erased_by, salt = NULL, data = NULL",
            [(digest, position) for digest in digests],
        )


class SQLiteStore:
    def __init__(self, path: Path, origin: str = "") -> None:
        """`origin` is for a log that is made to take the place of another."""
        self._path = path
        self._writing = threading.Lock()
        address = path.absolute().as_uri()
        self._datastore = SQLiteDatastore(address, originator_id_type="text")
        self._datastore.pool = _DurablePool(
            db_name=address, lock_timeout=BUSY_SECONDS, pool_timeout=BUSY_SECONDS, max_overflow=64
        )
        self._recorder = _Recorder(self._datastore, "events")
        try:
            if self._format() == 0:
                self._create(origin or uuid.uuid4().hex)
            origins = self._select("SELECT value FROM settings WHERE key = 'origin'")
            if not origins:
                raise LogDamaged(f"The log {path} has lost its id.", DAMAGE_HINT)
            self.origin: str = origins[0][0]
        except BaseException:
            self.close()
            raise

    def _format(self) -> int:
        """Read outside the pool, whose connections would switch a file that is not ours to WAL."""
        with self._explained():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
            # On closing, a connection that may write moves the write-ahead file into a log that we refuse.
            mode = "ro" if Path(f"{self._path}-wal").exists() else "rw"
            address = f"{self._path.absolute().as_uri()}?mode={mode}"
            with closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as connection:
                found, tables = connection.execute(
                    "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
                ).fetchone()
                if 0 < found <= FORMAT:
                    _check_topics(connection)
        if not 0 <= found <= _LATEST_LIKELY_FORMAT:
            raise LogDamaged(f"The log {self._path} has a damaged header.", _RECOVERY_HINT)
        if found > FORMAT:
            raise LogTooNew(
                f"The log {self._path} has format {found}, and this Lodemap reads up to {FORMAT}.",
                UPGRADE_HINT,
            )
        if found == 0 and tables:
            raise LogDamaged(
                f"{self._path} is a database, but not a Lodemap log.",
                "Move it away, or set LODEMAP_HOME to another folder.",
            )
        return int(found)

    def _create(self, origin: str) -> None:
        with self._explained(), self._datastore.get_connection(commit=True) as connection:
            cursor = connection.cursor()
            cursor.execute("BEGIN IMMEDIATE")
            self._recorder.create_within(cursor)
            for table in TABLES:
                cursor.execute(table)
            for name, trigger in TRIGGERS.items():
                cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {name} {trigger}")
            cursor.execute("INSERT OR IGNORE INTO settings VALUES ('origin', ?)", (origin,))
            cursor.execute(f"PRAGMA user_version = {FORMAT}")
            connection.commit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, sqlite3.Error, OSError, UnicodeDecodeError) as error:
            passing = isinstance(error, OperationalError | sqlite3.OperationalError | OSError)
            if passing and not any(sign in str(error) for sign in ("no such", "unsupported file format")):
                raise LodemapError(
                    f"The log {self._path} cannot be used: {error}.",
                    "Check that its folder is writable, its disk has room and no other program locks it.",
                ) from error
            raise LogDamaged(
                f"The log {self._path} is damaged: {error}.",
                _RECOVERY_HINT,
            ) from error

    @contextmanager
    def _read(self) -> Iterator[_Transaction]:
        with self._explained(), self._datastore.transaction(commit=False) as cursor:
            yield _Transaction(cursor, self._recorder)

    def _select(self, statement: str, *parameters: object) -> list[Any]:
        with self._read() as transaction:
            return transaction.select(statement, *parameters)

    @contextmanager
    def write(self) -> Iterator[_Transaction]:
        # Writers queue here, because one that waits inside the pool holds up its readers too.
        with self._writing, self._explained(), self._datastore.transaction(commit=True) as cursor:
            # Take the write lock first: SQLite does not wait for it once a transaction has read.
            cursor.execute("UPDATE settings SET value = value WHERE 0")
            yield _Transaction(cursor, self._recorder)

    def last(self, project: str | None = None) -> Row | None:
        with self._read() as transaction:
            if project is None:
                return transaction.last()
            found = transaction.select(
                f"SELECT {_EVENT} FROM event_index {_JOIN} WHERE project = ? ORDER BY position DESC LIMIT 1",
                project,
            )
        return _row(*found[0]) if found else None

    def rows(
        self,
        after: int,
        until: int | None,
        limit: int,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> list[Row]:
        bounds = (after, 2**63 - 1 if until is None else until, limit)
        if project is None and names is None:
            statement = (
                f"SELECT {_EVENT} FROM events WHERE originator_id = '{STREAM}' AND originator_version > ?1"
                " AND originator_version <= ?2 ORDER BY originator_version LIMIT ?3"
            )
            return [_row(*found) for found in self._select(statement, *bounds)]
        page = "SELECT position FROM event_index WHERE position > ?1 AND position <= ?2"
        values = [] if project is None else [project]
        page += " AND project = ?4" * len(values)
        if names is not None:
            if not names:
                return []
            # One page for each name, merged: given `IN`, SQLite would read all the log for a rare name.
            distinct = list(set(names))
            page = " UNION ALL ".join(
                f"SELECT * FROM ({page} AND name = ?{slot} ORDER BY position LIMIT ?3)"
                for slot, _ in enumerate(distinct, 4 + len(values))
            )
            values += distinct
        statement = f"SELECT {_EVENT} FROM ({page} ORDER BY position LIMIT ?3) {_JOIN} ORDER BY position"
        return [_row(*found) for found in self._select(statement, *bounds, *values)]

    def index_rows(self, after: int, limit: int) -> list[IndexRow]:
        statement = "SELECT * FROM event_index WHERE position > ? ORDER BY position LIMIT ?"
        return [IndexRow(*found) for found in self._select(statement, after, limit)]

    def payload(self, digest: str) -> Payload | Erased | None:
        found = self._select(f"SELECT {_PAYLOAD} FROM payloads WHERE digest = ?", digest)
        return stored_payload(*found[0]) if found else None

    def payloads(self, after: str, limit: int) -> list[Payload | Erased]:
        statement = (
            f"SELECT {_PAYLOAD} FROM payloads WHERE digest > ? AND typeof(digest) = 'text'"
            " ORDER BY digest LIMIT ?"
        )
        return [stored_payload(*found) for found in self._select(statement, after, limit)]

    def missing_payloads(self, digests: Collection[str]) -> list[str]:
        with self._read() as transaction:
            return transaction.missing_payloads(digests)

    def faults(self) -> list[str]:
        faults = [fault for (fault,) in self._select("PRAGMA integrity_check(5)") if fault != "ok"]
        triggers = {name for (name,) in self._select("SELECT name FROM sqlite_master WHERE type = 'trigger'")}
        return faults + [f"the trigger {name} was dropped" for name in TRIGGERS if name not in triggers]

    def purge(self) -> None:
        with self._writing, self._explained(), self._datastore.get_connection(commit=True) as connection:
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def compact(self) -> None:
        with self._writing, self._explained(), self._datastore.get_connection(commit=True) as connection:
            cursor = connection.cursor()
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchone()[0]:
                raise sqlite3.OperationalError("another program is still reading its write-ahead file")

    def copy_to(self, file: Path) -> None:
        """Write the log as it is at one instant into an empty file. Writers go on meanwhile."""
        with self._explained(), closing(sqlite3.connect(self._path, timeout=BUSY_SECONDS)) as connection:
            connection.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(file),))

    def close(self) -> None:
        self._datastore.close()


def _check_topics(connection: sqlite3.Connection) -> None:
    for (stored,) in connection.execute("SELECT CAST(topic AS BLOB) FROM topics").fetchall():
        topic = (stored or b"").decode("utf-8", "replace")
        try:
            event_class(*split_topic(topic))
        except LogTooNew:
            if connection.execute("SELECT 1 FROM events WHERE topic = ? LIMIT 1", (topic,)).fetchone():
                raise
            raise sqlite3.DatabaseError(f"it lists {topic!r}, but holds no such event") from None


def _slots(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


def _row(position: int, topic: bytes | None, state: bytes | None) -> Row:
    return Row(position, (topic or b"").decode("utf-8", "replace"), state or b"")
