"""The log's store on PostgreSQL, which several homes may share."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lodemap.domain.catalog import UPGRADE_HINT, event_class
from lodemap.domain.errors import LogDamaged, LogTooNew
from lodemap.ingest.log.chain import split_topic
from lodemap.ingest.log.postgres_connections import WAIT_SECONDS, Connections, Cursor
from lodemap.ingest.log.postgres_schema import FORMAT, TABLES, TRIGGERS
from lodemap.ingest.log.store import Erased, IndexRow, Row, Unchanged, stored_payload
from lodemap.ingest.payloads import Payload

# One writer at a time, whose lock outlasts its commit: so positions become visible in order, which a
# sequence would not ensure. READ COMMITTED lets it see what the writer before it left.
_BEGIN = f"""
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{5 * WAIT_SECONDS}s';
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_advisory_xact_lock({int.from_bytes(b"lodemap")})
"""
_EVENTS = "SELECT position, topic, state FROM lodemap.events"
_LAST = f"{_EVENTS} ORDER BY position DESC LIMIT 1"
_PAYLOADS = "SELECT digest, erased_by, salt, data FROM lodemap.payloads"
_MISSING = (
    "SELECT wanted FROM unnest(%s::text[]) wanted"
    " WHERE (SELECT 1 FROM lodemap.payloads WHERE digest = wanted) IS NULL"
)
_TABLE_NAMES = "SELECT tablename FROM pg_tables WHERE schemaname = 'lodemap'"
_END = 2**63 - 1


class _Transaction:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor

    def select(self, statement: str, *parameters: object) -> list[Any]:
        return self.cursor.execute(statement, parameters).fetchall()

    def last(self) -> Row | None:
        return next((Row(*found) for found in self.select(_LAST)), None)

    def holds_event(self, event_id: str) -> bool:
        return bool(self.select("SELECT 1 FROM lodemap.event_index WHERE id = %s", event_id))

    def satisfies(self, condition: Unchanged) -> bool:
        return not self.select(
            "SELECT 1 FROM lodemap.event_index WHERE position > %s AND name = ANY(%s) LIMIT 1",
            condition.after,
            list(condition.names),
        )

    def missing_payloads(self, digests: Collection[str]) -> list[str]:
        return [digest for (digest,) in self.select(_MISSING, list(digests))] if digests else []

    def insert_events(self, rows: Sequence[Row], index: Sequence[IndexRow]) -> None:
        self.cursor.executemany(
            "WITH event AS (INSERT INTO lodemap.events VALUES (%s, %s, %s) RETURNING position, topic),"
            " topic AS (INSERT INTO lodemap.topics SELECT topic FROM event ON CONFLICT DO NOTHING)"
            " INSERT INTO lodemap.event_index SELECT position, %s, %s, %s FROM event",
            [
                (row.position, row.topic, row.state, entry.id, entry.project, entry.name)
                for row, entry in zip(rows, index, strict=True)
            ],
        )

    def insert_payloads(self, payloads: Collection[Payload]) -> None:
        if payloads:
            self.cursor.executemany(
                "INSERT INTO lodemap.payloads AS held VALUES (%s, NULL, %s, %s) ON CONFLICT (digest)"
                " DO UPDATE SET erased_by = NULL, salt = excluded.salt, data = excluded.data"
                " WHERE length(excluded.salt) = 0 AND held.data IS DISTINCT FROM excluded.data",
                [(payload.digest, payload.salt, payload.data) for payload in payloads],
            )

    def erase_payloads(self, digests: Collection[str], position: int) -> None:
        self.cursor.executemany(
            "INSERT INTO lodemap.payloads VALUES (%s, %s, NULL, NULL) ON CONFLICT (digest) DO UPDATE"
            " SET erased_by = excluded.erased_by, salt = NULL, data = NULL",
            [(digest, position) for digest in digests],
        )


class PostgresStore:
    def __init__(self, url: str, origin: str) -> None:
        self.origin = origin
        self._writing = threading.Lock()
        self._connections = Connections(url)
        self._select = self._connections.select
        try:
            self._check_format()
            for (topic,) in self._select("SELECT topic FROM lodemap.topics"):
                event_class(*split_topic(topic))
        except BaseException:
            self.close()
            raise

    def _check_format(self) -> None:
        if not self._select(_TABLE_NAMES):
            with self.write() as transaction:
                if not transaction.select(_TABLE_NAMES):
                    # A schema that was made for us needs no right to create one.
                    if not transaction.select("SELECT 1 FROM pg_namespace WHERE nspname = 'lodemap'"):
                        transaction.cursor.execute("CREATE SCHEMA lodemap")
                    transaction.cursor.execute(TABLES)
        name, found = self._connections.name, []
        if ("settings",) in self._select(_TABLE_NAMES):
            found = self._select("SELECT value FROM lodemap.settings WHERE key = 'format'")
        if not found or not found[0][0].isdecimal():
            raise LogDamaged(
                f"The schema lodemap of the database {name} is not a Lodemap log.", "Use another database."
            )
        if int(found[0][0]) > FORMAT:
            raise LogTooNew(
                f"The log in {name} has format {found[0][0]}, and this Lodemap reads up to {FORMAT}.",
                UPGRADE_HINT,
            )

    @contextmanager
    def write(self) -> Iterator[_Transaction]:
        # Writers queue here, so that they leave the other connections to readers.
        with self._writing, self._connections.started(_BEGIN) as cursor:
            yield _Transaction(cursor)
            cursor.execute("COMMIT")

    def last(self, project: str | None = None) -> Row | None:
        if project is None:
            found = self._select(_LAST)
        else:
            newest = "SELECT max(position) FROM lodemap.event_index WHERE project = %s"
            found = self._select(f"{_EVENTS} WHERE position = ({newest})", project)
        return Row(*found[0]) if found else None

    def rows(
        self,
        after: int,
        until: int | None,
        limit: int,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> list[Row]:
        values: list[object] = [after, _END if until is None else until]
        page = "position > %s::bigint AND position <= %s::bigint"
        first = f"ORDER BY position LIMIT {limit:d}"
        if project is not None:
            page += " AND project = %s"
            values.append(project)
        if names is not None:
            # One page for each name, merged: given `ANY`, a rare name would read all the log.
            page = (
                "position = ANY(ARRAY(SELECT position FROM unnest(%s::text[]) wanted, LATERAL ("
                f"SELECT position FROM lodemap.event_index WHERE name = wanted AND {page} {first}"
                f") page {first}))"
            )
            values.insert(0, list(set(names)))
        elif project is not None:
            page = f"position = ANY(ARRAY(SELECT position FROM lodemap.event_index WHERE {page} {first}))"
        return [Row(*found) for found in self._select(f"{_EVENTS} WHERE {page} {first}", *values)]

    def index_rows(self, after: int, limit: int) -> list[IndexRow]:
        statement = "SELECT * FROM lodemap.event_index WHERE position > %s ORDER BY position LIMIT %s"
        return [IndexRow(*found) for found in self._select(statement, after, limit)]

    def payload(self, digest: str) -> Payload | Erased | None:
        found = self._select(f"{_PAYLOADS} WHERE digest = %s", digest)
        return stored_payload(*found[0]) if found else None

    def payloads(self, after: str, limit: int) -> list[Payload | Erased]:
        statement = f"{_PAYLOADS} WHERE digest > %s ORDER BY digest LIMIT %s"
        return [stored_payload(*found) for found in self._select(statement, after, limit)]

    def missing_payloads(self, digests: Collection[str]) -> list[str]:
        return [digest for (digest,) in self._select(_MISSING, list(digests))]

    def faults(self) -> list[str]:
        working = self._select(
            "SELECT tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid"
            " WHERE relnamespace = 'lodemap'::regnamespace AND tgenabled IN ('O', 'A')"
        )
        return [f"the trigger {name} was dropped or disabled" for name in TRIGGERS if (name,) not in working]

    def purge(self) -> None:
        """It frees the old rows' space, without overwriting it. docs/http.md says what remains."""
        with self._connections.started("VACUUM (SKIP_LOCKED) lodemap.payloads"):
            pass

    def compact(self) -> None:
        with self._connections.started("VACUUM FULL lodemap.payloads"):
            pass

    def close(self) -> None:
        self._connections.close()
