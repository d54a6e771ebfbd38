"""Appends to the log and reads it, on any store."""

import threading
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from lodemap.domain.catalog import EVENTS
from lodemap.domain.errors import LogDamaged
from lodemap.domain.events import Envelope, Event, Recorded
from lodemap.domain.log import Head
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.progress import Reporter, Silent
from lodemap.ingest.log import chain
from lodemap.ingest.log.recent import RecentEvents
from lodemap.ingest.log.sqlite import SQLiteStore
from lodemap.ingest.log.store import AppendCondition, Conflict, ErasedPayload, Store
from lodemap.ingest.log.verify import Verification, verify
from lodemap.ingest.payloads import Payload

_PAGE = 500


class _Thread(threading.local):
    is_cached = False


class EventLog:
    """A home's event log. Any number of threads and processes may use it at once."""

    def __init__(self, store: Store, path: Path | None = None) -> None:
        self.store = store
        self.path = path
        self.origin = store.origin
        self.recent = RecentEvents(store)
        self._thread = _Thread()

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open the SQLite log at `path`, making it if there is none."""
        return cls(SQLiteStore(path), path)

    @property
    def is_local(self) -> bool:
        """Whether it is a file of the home, and not a server's database."""
        return isinstance(self.store, SQLiteStore)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def cached(self) -> Iterator[None]:
        """Meanwhile this thread may miss what other processes append, and mostly reads from memory."""
        self.recent.refresh()
        was_cached, self._thread.is_cached = self._thread.is_cached, True
        try:
            yield
        finally:
            self._thread.is_cached = was_cached

    def append(
        self,
        envelopes: Iterable[Envelope],
        payloads: Collection[Payload] = (),
        *,
        only_if: AppendCondition | None = None,
        predecessors: Mapping[str, str] | None = None,
    ) -> list[Recorded]:
        """Store events and their payloads durably, all or none, and return the events that were new.

        Raises `Conflict` if `only_if` does not hold. A payload is stored as a delta if `predecessors` gives
        the digest of its earlier version.
        """
        with self.store.write() as transaction:
            if only_if and not transaction.satisfies(only_if):
                self.recent.note(transaction.head)
                raise Conflict
            fresh: list[Recorded] = []
            repeated: set[str] = set()
            for envelope in envelopes:
                event = envelope.event
                if EVENTS.get(event.NAME) is not type(event):
                    raise TypeError(f"{type(event).__name__} is not listed in domain/catalog.py")
                if transaction.holds_event(envelope.id):
                    repeated.update(event.payloads())
                else:
                    fresh.append(transaction.append(envelope))
            if not fresh:
                return []
            named = {digest for recorded in fresh for digest in recorded.event.payloads()}
            # A repeated event's text is salted anew; stored, it would be named by nothing and never erased.
            unwanted = repeated - named
            wanted = [payload for payload in payloads if payload.digest not in unwanted]
            transaction.insert_payloads(wanted, predecessors or {})
            erasures = [(r.event, r.position) for r in fresh if isinstance(r.event, PayloadsErased)]
            for erasure, position in erasures:
                transaction.erase_payloads(erasure.digests, position)
            if missing := transaction.missing_payloads(named - {payload.digest for payload in wanted}):
                raise ValueError(f"an event names the payload {missing[0]}, which was not given")
        self.recent.add(fresh)
        if erasures:
            self.store.purge()
        return fresh

    def record(
        self,
        project: str,
        events: Iterable[Event],
        payloads: Collection[Payload] = (),
        actor: str = "lodemap",
        *,
        only_if: AppendCondition | None = None,
        predecessors: Mapping[str, str] | None = None,
    ) -> list[Recorded]:
        """Wrap new events in envelopes, and append them."""
        envelopes = [self.envelope(project, event, actor) for event in events]
        return self.append(envelopes, payloads, only_if=only_if, predecessors=predecessors)

    def envelope(self, project: str, event: Event, actor: str = "lodemap") -> Envelope:
        """Wrap an event with a new id, the current time and this log's origin."""
        return Envelope(uuid.uuid4().hex, datetime.now(UTC), project, self.origin, actor, event)

    def erase(self, project: str, digests: Iterable[str], reason: str = "", actor: str = "lodemap") -> None:
        """Destroy the content of payloads, and record that."""
        self.record(project, [PayloadsErased(tuple(digests), reason)], actor=actor)

    def head(self, project: str | None = None) -> Head:
        return (
            self.recent.head(project)
            if self._thread.is_cached
            else self.recent.note(self.store.head(project))
        )

    def hash_at(self, position: int) -> str | None:
        if position == 0:
            return ""
        if self._thread.is_cached:
            return self.recent.hash_at(position)
        rows = self.store.rows(position - 1, position, 1)
        return chain.hash_of(rows[0]) if rows else None

    def read(
        self,
        *,
        after: int = 0,
        until: int | None = None,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> Iterator[Recorded]:
        if self._thread.is_cached and (found := self.recent.read(after, until, project, names)) is not None:
            yield from found
            return
        while True:
            rows = self.store.rows(after, until, _PAGE, project, names)
            yield from map(chain.decode_row, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1].position

    def payload(self, digest: str) -> bytes | None:
        stored = self.store.payload(digest)
        if isinstance(stored, ErasedPayload):
            return None
        content = stored.content() if stored else None
        if content is None:
            state = "damaged" if stored else "missing"
            raise LogDamaged(f"The log's payload {digest} is {state}.", chain.DAMAGE_HINT)
        return content

    def verify(self, reporter: Reporter | None = None, noted: Head | None = None) -> Verification:
        """Check every event and payload, and that the chain passes through a head that was noted earlier."""
        return verify(self.store, reporter or Silent(), noted)
