"""The log's tables in any database: events through an `eventsourcing` recorder, the rest by SQL."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from eventsourcing.persistence import ApplicationRecorder, StoredEvent
from msgspec import Struct

from lodemap.domain.catalog import UPGRADE_HINT
from lodemap.domain.errors import LogTooNew
from lodemap.domain.events import Envelope, Recorded
from lodemap.domain.log import Head
from lodemap.ingest.log import chain
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.payload_deltas import SMALLEST_DELTA, DeltaPayload, delta_against, next_delta, standalone
from lodemap.ingest.payloads import Payload

T = TypeVar("T")

FORMAT = 2
"""An earlier format is migrated when the log is opened, and a later one is refused."""
STREAM = "log"
"""All events form one stream. An event's version, and its notification id, are its gapless position."""
BUSY_SECONDS = 60

TO_FORMAT_2 = (
    "ALTER TABLE lodemap.payloads ADD COLUMN base text",
    "ALTER TABLE lodemap.payloads ADD COLUMN generation integer",
    "CREATE INDEX payloads_by_base ON lodemap.payloads (base) WHERE base IS NOT NULL",
)
INDEXES = (
    "CREATE INDEX events_by_project ON lodemap.event_index (project, position)",
    "CREATE INDEX events_by_name ON lodemap.event_index (name, position)",
    "CREATE INDEX events_by_project_and_name ON lodemap.event_index (project, name, position)",
)
_AT_ONCE = 500
_PAYLOADS = "SELECT digest, erased_by, salt, data, base, generation FROM lodemap.payloads"
_WITH_BASES = (
    "WITH RECURSIVE line (name) AS (SELECT digest FROM lodemap.payloads WHERE digest = ?"
    " UNION SELECT held.digest FROM line, lodemap.payloads own, lodemap.payloads held"
    " WHERE own.digest = name AND held.digest = own.base)"
    f" {_PAYLOADS} WHERE digest IN (SELECT name FROM line)"
)
_PUT_PAYLOAD = (
    "INSERT INTO lodemap.payloads VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (digest) DO UPDATE SET"
    " erased_by = excluded.erased_by, salt = excluded.salt, data = excluded.data, base = excluded.base,"
    " generation = excluded.generation"
)


class IndexEntry(Struct, frozen=True):
    """An event's entry in the look-up index. `verify` compares it with the event."""

    position: int
    id: str
    project: str
    name: str


class ErasedPayload(Struct, frozen=True):
    """What is left of an erased payload."""

    digest: str
    position: int
    """Of the event that erased it."""


class AppendCondition(Struct, frozen=True):
    """A condition on an append: no event with one of these names came after this position."""

    names: tuple[str, ...]
    after: int


class Conflict(Exception):
    """An `AppendCondition` condition failed. Read the new events, and retry."""


class _TableReader(ABC):
    """What can be read both inside a transaction and outside one."""

    @abstractmethod
    def select(self, statement: str, *parameters: object) -> list[Any]:
        """Statements use `?` for a parameter, and the schema `lodemap`."""

    def holds_event(self, event_id: str) -> bool:
        return bool(self.select("SELECT 1 FROM lodemap.event_index WHERE id = ?", event_id))

    def payload(self, digest: str) -> Payload | ErasedPayload | None:
        return next(map(self._stored, self.select(f"{_PAYLOADS} WHERE digest = ?", digest)), None)

    def missing_payloads(self, digests: Collection[str]) -> list[str]:
        held = self._digests_where("digest", digests)
        return [digest for digest in digests if digest not in held]

    def _digests_where(self, column: str, among: Collection[str]) -> set[str]:
        values, found = list(among), set[str]()
        for part in (values[start : start + _AT_ONCE] for start in range(0, len(values), _AT_ONCE)):
            statement = f"SELECT digest FROM lodemap.payloads WHERE {column} IN ({_slots(part)})"
            found.update(digest for (digest,) in self.select(statement, *part))
        return found

    def _stored(self, row: Sequence[Any]) -> Payload | ErasedPayload:
        if row[4] is None:
            return _assembled(row, {})
        # One statement reads a delta with all its bases, since an erasure may change them at any moment.
        rows = {each[0]: each for each in self.select(_WITH_BASES, row[0])}
        return _assembled(rows.pop(row[0], row), rows)


class Transaction(_TableReader):
    """One atomic write. No other writer runs meanwhile, so positions are committed in order."""

    def __init__(self, store: "Store", cursor: Any) -> None:
        self._store = store
        self._cursor = cursor
        self._events: list[StoredEvent] = []
        self.last_appended = 0

    def select(self, statement: str, *parameters: object) -> list[Any]:
        self._cursor.execute(self._store.dialect(statement), parameters)
        return list(self._cursor.fetchall())

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self._cursor.execute(self._store.dialect(statement))

    def satisfies(self, condition: AppendCondition) -> bool:
        statement = (
            f"SELECT 1 FROM lodemap.event_index WHERE position > ? AND name IN ({_slots(condition.names)})"
        )
        return not self.select(f"{statement} LIMIT 1", condition.after, *condition.names)

    def append(self, envelope: Envelope, stored: EventRow | None = None) -> Recorded:
        """Link an event to the chain. One from another log keeps the bytes of its `stored` row."""
        position, previous = self.head.position + 1, self.head.hash
        row = (
            chain.relink(stored, position, previous)
            if stored
            else chain.encode_row(envelope, position, previous)
        )
        entry = position, envelope.id, envelope.project, envelope.event.NAME
        self._execute_many("INSERT INTO lodemap.event_index VALUES (?, ?, ?, ?)", [entry])
        self._events.append(StoredEvent(STREAM, position, row.topic, row.state))
        if len(self._events) >= _AT_ONCE:
            self.flush()
        self.head, self.last_appended = Head(position, chain.hash_of(row)), position
        return Recorded(position, self.head.hash, envelope)

    @cached_property
    def head(self) -> Head:
        """Read on its own connection: behind a pooler, waiting writers may hold all the others."""
        last = self.select(
            f"SELECT originator_version, topic, state FROM lodemap.events WHERE originator_id = '{STREAM}'"
            " ORDER BY 1 DESC LIMIT 1"
        )
        return Head(last[0][0], chain.hash_of(_row(*last[0]))) if last else Head()

    def flush(self) -> None:
        events, self._events = self._events, []
        if events:
            self._store.record_events(events)
            topics = list({(each.topic,) for each in events})
            self._execute_many("INSERT INTO lodemap.topics VALUES (?) ON CONFLICT DO NOTHING", topics)

    def insert_payloads(self, payloads: Collection[Payload], predecessors: Mapping[str, str]) -> None:
        """Bulk content that is seen again comes back, and mends a damaged copy. Salted text stays erased."""
        given = {payload.digest: payload for payload in payloads}
        held, rows = self._digests_where("digest", given), []
        for digest, payload in given.items():
            if digest in held:
                stored = self.payload(digest)
                is_sound = isinstance(stored, Payload) and (stored == payload or stored.content() is not None)
                if payload.salt or is_sound:
                    continue
            elif digest in predecessors and not payload.salt and len(payload.data) >= SMALLEST_DELTA:
                previous = self.payload(predecessors[digest])
                payload = next_delta(previous, payload) if isinstance(previous, Payload) else payload
            rows.append(_payload_row(payload))
        self._execute_many(_PUT_PAYLOAD, rows)

    def erase_payloads(self, digests: Collection[str], position: int) -> None:
        """A delta whose base is erased is first stored anew, against an earlier base or whole."""
        gone = set(digests)
        for digest in sorted(self._digests_where("base", gone) - gone):
            delta = self.payload(digest)
            if isinstance(delta, DeltaPayload) and (whole := standalone(delta)):
                base = next((each for each in delta.ancestors() if each.digest not in gone), None)
                kept = delta_against(base, whole, delta.generation) if base else whole
                self._execute_many(_PUT_PAYLOAD, [_payload_row(kept)])
        self._execute_many(_PUT_PAYLOAD, [(digest, position, None, None, None, None) for digest in digests])

    def _execute_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if len(rows) == 1:
            self._cursor.execute(self._store.dialect(statement), rows[0])
        elif rows:
            self._cursor.executemany(self._store.dialect(statement), rows)


class Store(_TableReader):
    """`sqlite.py` and `postgres.py` add the connections, the schema and the upkeep."""

    origin: str
    """The id of the home that writes to it."""
    recorder: ApplicationRecorder

    def __init__(self) -> None:
        self._writing = threading.Lock()
        self.last_written = 0
        """The position of the last event that this process committed."""

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        # Writers queue here, so that they leave the other connections to readers.
        with self._writing:
            with self._begin() as cursor:
                transaction = Transaction(self, cursor)
                yield transaction
                transaction.flush()
            self.last_written = transaction.last_appended or self.last_written

    def record_events(self, events: Sequence[StoredEvent]) -> None:
        """Within `write`, whose transaction the recorder joins."""
        self.recorder.insert_events(events)

    def head(self, project: str | None = None) -> Head:
        if project is None:
            last = self._recorded(lambda: self.recorder.select_events(STREAM, desc=True, limit=1))
        else:
            newest = (
                "SELECT position FROM lodemap.event_index WHERE project = ? ORDER BY position DESC LIMIT 1"
            )
            last = self._indexed(newest, project)
        return Head(last[0].position, chain.hash_of(last[0])) if last else Head()

    def rows(
        self,
        after: int,
        until: int | None,
        limit: int,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> list[EventRow]:
        if project is None and names is None:
            return self._recorded(lambda: self.recorder.select_notifications(after + 1, limit, until))
        # The notification log knows no projects, and would read all events to find a rare topic.
        first = f"ORDER BY position LIMIT {limit:d}"
        page = "SELECT position FROM lodemap.event_index WHERE position > ? AND position <= ?"
        values: list[object] = [after, 2**63 - 1 if until is None else until]
        if project is not None:
            page, values = f"{page} AND project = ?", [*values, project]
        if names is not None:
            # One page for each name, merged: `IN` would read all events too.
            page = " UNION ALL ".join(
                [f"SELECT * FROM ({page} AND name = ? {first}) named"] * len(set(names))
            )
            values = [value for name in set(names) for value in (*values, name)]
        return self._indexed(f"{page} {first}", *values) if page else []

    def index_rows(self, after: int, limit: int) -> list[IndexEntry]:
        statement = "SELECT * FROM lodemap.event_index WHERE position > ? ORDER BY position LIMIT ?"
        return [IndexEntry(*found) for found in self.select(statement, after, limit)]

    def payloads(self, after: str, limit: int) -> list[Payload | ErasedPayload]:
        """A page of all payloads, in the order of their digests."""
        rows = self.select(f"{_PAYLOADS} WHERE digest > ? ORDER BY digest LIMIT ?", after, limit)
        return [self._stored(row) for row in rows if isinstance(row[0], str)]

    def _recorded(self, select: Callable[[], Sequence[StoredEvent]]) -> list[EventRow]:
        return [_row(each.originator_version, each.topic, each.state) for each in self._read(select)]

    def _indexed(self, positions: str, *values: object) -> list[EventRow]:
        statement = (
            "SELECT originator_version, topic, state FROM lodemap.events"
            f" WHERE originator_id = '{STREAM}' AND originator_version {self.among(positions)} ORDER BY 1"
        )
        return [_row(*found) for found in self.select(statement, *values)]

    def among(self, query: str) -> str:
        return f"IN ({query})"

    @abstractmethod
    def dialect(self, statement: str) -> str: ...

    @abstractmethod
    def _begin(self) -> AbstractContextManager[Any]:
        """The cursor of a transaction that holds the database's write lock."""

    @abstractmethod
    def _read(self, action: Callable[[], T]) -> T:
        """Run it, with the database's errors turned into ours."""

    @abstractmethod
    def faults(self) -> list[str]:
        """What the database finds wrong with its own structure."""

    @abstractmethod
    def purge(self) -> None:
        """Drop the copies of erased content that the database keeps for its own recovery."""

    @abstractmethod
    def compact(self) -> None:
        """Rewrite the database without the space that erased content took, and return that to the disk."""

    @abstractmethod
    def copy_to(self, file: Path) -> None:
        """Write the log as it is at one instant into an empty file, for SQLite. Writers go on meanwhile."""

    @abstractmethod
    def close(self) -> None: ...


def refuse_later_format(log: str, found: int) -> None:
    if found > FORMAT:
        raise LogTooNew(
            f"The log {log} has format {found}, and this Lodemap reads up to {FORMAT}.", UPGRADE_HINT
        )


def _assembled(row: Sequence[Any], bases: dict[str, Sequence[Any]]) -> Payload | ErasedPayload:
    digest, erased_by, salt, data, base, generation = row
    if erased_by is not None:
        return ErasedPayload(digest, erased_by)
    if base is None:
        return Payload(digest, _blob(data), _blob(salt))
    earlier = _assembled(bases.pop(base), bases) if base in bases else None
    generation = generation if isinstance(generation, int) else 0
    return DeltaPayload(
        digest, _blob(data), _blob(salt), earlier if isinstance(earlier, Payload) else None, generation
    )


def _payload_row(payload: Payload) -> tuple[object, ...]:
    delta = (
        (payload.base.digest, payload.generation)
        if isinstance(payload, DeltaPayload) and payload.base
        else (None, None)
    )
    return payload.digest, None, payload.salt, payload.data, *delta


def _row(position: int, topic: object, state: object) -> EventRow:
    return EventRow(position, _blob(topic).decode("utf-8", "replace"), _blob(state))


def _blob(value: object) -> bytes:
    """SQLite lets any column hold any type. Such damage must fail a check, and not crash."""
    return value if isinstance(value, bytes) else b"" if value is None else str(value).encode()


def _slots(values: Collection[object]) -> str:
    return ",".join("?" * len(values))
