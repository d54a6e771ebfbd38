"""The log's store on SQLite."""

import os
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from eventsourcing.persistence import OperationalError, PersistenceError
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteConnection, SQLiteCursor, SQLiteDatastore

from lodemap.domain.catalog import event_class
from lodemap.domain.errors import LodemapError, LogDamaged, LogTooNew
from lodemap.ingest.log.chain import DAMAGE_HINT, split_topic
from lodemap.ingest.log.sqlite_schema import MIGRATIONS, TRIGGERS
from lodemap.ingest.log.store import BUSY_SECONDS, FORMAT, Store, T, refuse_later_format

_LATEST_LIKELY_FORMAT = 999
_RECOVERY_HINT = "Run `lodemap log recover`. It keeps this file, and salvages it and the backups."
_PRAGMAS = """
PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON; PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 400; PRAGMA journal_size_limit = 2097152
"""


class _SQLiteDatastore(SQLiteDatastore):
    """Its connections are durable, and the recorder's writes join the transaction that is open."""

    def __init__(self, address: str) -> None:
        super().__init__(
            address,
            lock_timeout=BUSY_SECONDS,
            pool_timeout=BUSY_SECONDS,
            max_overflow=64,
            originator_id_type="text",
        )
        self._configured: WeakSet[SQLiteConnection] = WeakSet()
        self._writer: SQLiteCursor | None = None

    @contextmanager
    def get_connection(self, *, commit: bool) -> Iterator[SQLiteConnection]:
        with super().get_connection(commit=commit) as connection:
            if connection not in self._configured:
                with connection.cursor() as cursor:
                    cursor.connection.text_factory = lambda text: text.decode("utf-8", "replace")
                    cursor.executescript(_PRAGMAS)
                self._configured.add(connection)
            yield connection

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        if commit and self._writer:
            yield self._writer
            return
        with self.get_connection(commit=commit) as connection:
            cursor = connection.cursor()
            if not commit:
                yield cursor  # Every read is one statement.
                return
            # IMMEDIATE, because SQLite does not wait for the write lock once a transaction has read.
            cursor.execute("BEGIN IMMEDIATE")
            self._writer = cursor
            try:
                yield cursor
                connection.commit()
            finally:
                self._writer = None
                connection.rollback()


class SQLiteStore(Store):
    def __init__(self, path: Path, origin: str = "") -> None:
        """`origin` is for a log that is made to take the place of another."""
        super().__init__()
        self._path = path
        self._datastore = _SQLiteDatastore(path.absolute().as_uri())
        self.recorder = SQLiteApplicationRecorder(self._datastore, "events")
        try:
            if self._format() < FORMAT:
                self._migrate(origin or uuid.uuid4().hex)
            origins = self.select("SELECT value FROM settings WHERE key = 'origin'")
            if not origins:
                raise LogDamaged(f"The log {path} has lost its id.", DAMAGE_HINT)
            self.origin = origins[0][0]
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
        refuse_later_format(str(self._path), found)
        if found == 0 and tables:
            raise LogDamaged(
                f"{self._path} is a database, but not a Lodemap log.",
                "Move it away, or set LODEMAP_HOME to another folder.",
            )
        return int(found)

    def _migrate(self, origin: str) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.select("PRAGMA journal_mode = WAL")
                break
            except LodemapError as error:
                # Two processes that switch a new file to WAL at once are not covered by the busy time-out.
                if (
                    getattr(error.__cause__, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY
                    or time.monotonic() > deadline
                ):
                    raise
                time.sleep(0.01)
        with self.write() as transaction:
            found = transaction.select("PRAGMA user_version")[0][0]  # Another process may have been first.
            transaction.execute(*(statement for step in MIGRATIONS[found:] for statement in step))
            if found == 0:
                transaction.select("INSERT INTO settings VALUES ('origin', ?)", origin)
            transaction.execute(f"PRAGMA user_version = {max(found, FORMAT)}")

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
            raise LogDamaged(f"The log {self._path} is damaged: {error}.", _RECOVERY_HINT) from error

    def dialect(self, statement: str) -> str:
        return statement.replace("lodemap.", "")

    def select(self, statement: str, *parameters: object) -> list[Any]:
        with self._explained(), self._datastore.transaction(commit=False) as cursor:
            cursor.execute(self.dialect(statement), parameters)
            return list(cursor.fetchall())

    def _read(self, action: Callable[[], T]) -> T:
        with self._explained():
            return action()

    @contextmanager
    def _begin(self) -> Iterator[SQLiteCursor]:
        with self._explained(), self._datastore.transaction(commit=True) as cursor:
            yield cursor

    def faults(self) -> list[str]:
        faults = [fault for (fault,) in self.select("PRAGMA integrity_check(5)") if fault != "ok"]
        triggers = {name for (name,) in self.select("SELECT name FROM sqlite_master WHERE type = 'trigger'")}
        return faults + [f"the trigger {name} was dropped" for name in TRIGGERS if name not in triggers]

    def purge(self) -> None:
        with self._writing:
            self.select("PRAGMA wal_checkpoint(TRUNCATE)")

    def compact(self) -> None:
        with self._writing, self._explained():
            self.select("VACUUM")
            if self.select("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                raise sqlite3.OperationalError("another program is still reading its write-ahead file")

    def copy_to(self, file: Path) -> None:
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
