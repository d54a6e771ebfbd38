"""The log's store on PostgreSQL, which several homes may share."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from eventsourcing.persistence import StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder
from psycopg.rows import tuple_row

from lodemap.domain.catalog import event_class
from lodemap.domain.errors import LodemapError, LogDamaged
from lodemap.ingest.log.chain import DAMAGE_HINT, split_topic
from lodemap.ingest.log.postgres_copy import copy_out
from lodemap.ingest.log.postgres_datastore import ConnectionLost, PooledDatastore
from lodemap.ingest.log.store import (
    BUSY_SECONDS,
    FORMAT,
    INDEXES,
    STREAM,
    TO_FORMAT_2,
    Store,
    T,
    refuse_later_format,
)

# One writer at a time, whose lock outlasts its commit: so positions become visible in order, which a
# sequence would not ensure. READ COMMITTED lets it see what the writer before it left.
BEGIN = f"""
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{BUSY_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{5 * BUSY_SECONDS}s';
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_advisory_xact_lock({int.from_bytes(b"lodemap")})
"""
_EVENT_TYPE = "SELECT to_regtype('lodemap.stored_event_text')::oid"
_TABLE_NAMES = "SELECT tablename FROM pg_tables WHERE schemaname = 'lodemap'"
TRIGGERS = {
    "events_refuse_change": "BEFORE UPDATE OR DELETE OR TRUNCATE ON lodemap.events",
    "index_refuses_change": "BEFORE UPDATE OR DELETE OR TRUNCATE ON lodemap.event_index",
    "payloads_refuse_delete": "BEFORE DELETE OR TRUNCATE ON lodemap.payloads",
}
_MIGRATIONS = (
    (
        "CREATE TABLE lodemap.settings (key text PRIMARY KEY, value text NOT NULL)",
        "CREATE TABLE lodemap.topics (topic text PRIMARY KEY)",
        "CREATE TABLE lodemap.events"
        " (position bigint PRIMARY KEY, topic text NOT NULL, state bytea NOT NULL)",
        "CREATE TABLE lodemap.event_index"
        " (position bigint PRIMARY KEY, id text NOT NULL UNIQUE, project text NOT NULL, name text NOT NULL)",
        "CREATE TABLE lodemap.payloads"
        ' (digest text COLLATE "C" PRIMARY KEY, erased_by bigint, salt bytea, data bytea)',
        "ALTER TABLE lodemap.payloads ALTER data SET STORAGE EXTERNAL",  # It is compressed already.
        *INDEXES,
        "CREATE FUNCTION lodemap.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION"
        " 'the log is append-only' USING ERRCODE = 'integrity_constraint_violation'; END $$",
        *(f"CREATE TRIGGER {name} {on} EXECUTE FUNCTION lodemap.refuse()" for name, on in TRIGGERS.items()),
        "INSERT INTO lodemap.settings VALUES ('format', '1')",
    ),
    (
        "ALTER TABLE lodemap.events RENAME position TO originator_version",
        # The recorder's own notification id is a sequence, in which a rollback would leave a gap.
        f"ALTER TABLE lodemap.events ADD originator_id text NOT NULL DEFAULT '{STREAM}',"
        " ADD notification_id bigint GENERATED ALWAYS AS (originator_version) STORED",
        *TO_FORMAT_2,
        'ALTER TABLE lodemap.payloads ALTER base TYPE text COLLATE "C"',
    ),
)
"""The statements that lead from each format to the next, starting from an empty schema."""


def create_tables(datastore: PooledDatastore, connection: psycopg.Connection[Any], found: int) -> None:
    """From the format that was found to today's, within the connection's transaction."""
    # A schema that was made for us needs no right to create one.
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'lodemap'").fetchone():
        connection.execute("CREATE SCHEMA lodemap")
    for statement in (statement for step in _MIGRATIONS[found:] for statement in step):
        connection.execute(statement)
    connection.execute(f"UPDATE lodemap.settings SET value = '{FORMAT}' WHERE key = 'format'")
    with datastore.joining(connection):
        recorder = PostgresApplicationRecorder(datastore, events_table_name="events")
        if datastore.psycopg_type_adapters:  # Its type outlived the tables, and cannot be made twice.
            kept = [each for each in recorder.sql_create_statements if "CREATE TYPE" not in each.as_string()]
            recorder.sql_create_statements = kept
        recorder.create_table()


class PostgresStore(Store):
    def __init__(self, url: str, origin: str) -> None:
        super().__init__()
        self.origin = origin
        self._datastore = PooledDatastore(url)
        try:
            if self._format(self.select) < FORMAT:
                self._migrate()
            self.recorder = PostgresApplicationRecorder(self._datastore, events_table_name="events")
        except BaseException:
            self.close()
            raise

    def _format(self, select: Callable[[str], list[Any]]) -> int:
        """0 if there is no log yet. One that this release cannot read is refused."""
        name, tables = self._datastore.name, select(_TABLE_NAMES)
        if not tables:
            return 0
        found = (
            select("SELECT value FROM lodemap.settings WHERE key = 'format'")
            if ("settings",) in tables
            else []
        )
        if not found or not found[0][0].isdecimal():
            raise LogDamaged(
                f"The schema lodemap of the database {name} is not a Lodemap log.", "Use another database."
            )
        refuse_later_format(f"in {name}", int(found[0][0]))
        for (topic,) in select("SELECT topic FROM lodemap.topics"):
            event_class(*split_topic(topic))
        return int(found[0][0])

    def _migrate(self) -> None:
        with self.write() as transaction:
            if (found := self._format(transaction.select)) < FORMAT:  # Another home may have been first.
                create_tables(self._datastore, self._writer, found)

    def dialect(self, statement: str) -> str:
        return statement.replace("?", "%s")

    def among(self, query: str) -> str:
        """As an array, which the planner always looks up by index."""
        return f"= ANY(ARRAY({query}))"

    def select(self, statement: str, *parameters: object) -> list[Any]:
        def run() -> list[Any]:
            with self._datastore.get_connection() as connection:
                cursor = connection.cursor(binary=True, row_factory=tuple_row)
                return (
                    cursor.fetchall()
                    if cursor.execute(self.dialect(statement), parameters).description
                    else []
                )

        return self._read(run)

    def _read(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except ConnectionLost:
            return action()

    @contextmanager
    def _begin(self) -> Iterator[psycopg.Cursor[Any]]:
        # This also replaces a lost connection, which a transaction could not.
        self._datastore.follow_type(self.select(_EVENT_TYPE)[0][0])
        with self._datastore.get_connection() as self._writer:
            yield self._writer.cursor(row_factory=tuple_row).execute(BEGIN)
            self._writer.execute("COMMIT")

    def record_events(self, events: Sequence[StoredEvent]) -> None:
        with self._datastore.joining(self._writer):
            super().record_events(events)

    def faults(self) -> list[str]:
        working = self.select(
            "SELECT tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid"
            " WHERE relnamespace = 'lodemap'::regnamespace AND tgenabled IN ('O', 'A')"
        )
        return [f"the trigger {name} was dropped or disabled" for name in TRIGGERS if (name,) not in working]

    def purge(self) -> None:
        """It frees the old rows' space, without overwriting it. docs/forgetting.md says what remains."""
        self.select("VACUUM (SKIP_LOCKED) lodemap.payloads")

    def compact(self) -> None:
        self.select("VACUUM FULL lodemap.payloads")

    def copy_to(self, file: Path) -> None:
        with self._datastore.get_connection() as connection:
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                damaged = copy_out(connection, file, self.origin)
            except sqlite3.Error as error:
                raise LodemapError(f"The backup cannot be written: {error}.", "Make room for it.") from error
            connection.execute("COMMIT")
        if damaged:
            raise LogDamaged(f"The log's table {min(damaged)} is damaged.", DAMAGE_HINT)

    def close(self) -> None:
        self._datastore.close()
