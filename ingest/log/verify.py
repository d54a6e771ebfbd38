"""Checks that the log holds exactly what was appended, a page at a time."""

from collections.abc import Iterator
from itertools import islice

import msgspec
from msgspec import Struct

from lodemap.domain.errors import LogDamaged
from lodemap.domain.events import Event
from lodemap.domain.log import Head
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.ingest.log import chain
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.log.store import ErasedPayload, IndexEntry, Store
from lodemap.ingest.payloads import Payload

MAX_PROBLEMS = 20
_EVENT_PAGE = 500
_PAYLOAD_PAGE = 32
_ERASED_AT_ONCE = 100_000


class Problem(Struct, frozen=True):
    kind: str
    """One of those that docs/log.md lists."""
    message: str
    position: int | None = None
    """The event at fault, or the first one that names the payload."""
    payload: str | None = None


class Verification(Struct, frozen=True):
    ok: bool
    events: int
    payloads: int
    erased: int
    head: Head
    problems: tuple[Problem, ...]
    """In the order of the log, up to `MAX_PROBLEMS`."""


def verify(store: Store, reporter: Reporter, noted: Head | None = None) -> Verification:
    verifier = _Verifier(store, reporter)
    problems = tuple(islice(verifier.problems(noted), MAX_PROBLEMS))
    return Verification(
        not problems, verifier.events, verifier.payloads, verifier.erased, verifier.head, problems
    )


class _Verifier:
    def __init__(self, store: Store, reporter: Reporter) -> None:
        self._store = store
        self._reporter = reporter
        self._damaged: set[str] = set()
        self.head = Head()
        self.events = self.payloads = self.erased = 0

    def problems(self, noted: Head | None) -> Iterator[Problem]:
        try:
            self.head = self._store.head()
            if noted and noted.position:
                yield from self._check_head(noted)
            # Each payload is unpacked once, first; the events then tell where the damaged ones belong.
            self._check_payloads()
            yield from self._check_events()
            for digest in sorted(self._damaged):
                yield Problem("payload_damaged", f"The payload {digest} is damaged.", payload=digest)
            for fault in self._store.faults():
                yield Problem("database", f"The database is not as it was made: {fault}.")
        except LogDamaged as error:
            yield Problem("database", error.message)

    def _check_head(self, noted: Head) -> Iterator[Problem]:
        at = noted.position
        if at > self.head.position:
            message = (
                f"The log ends at event {self.head.position}, but it once reached {at}: its tail is cut off."
            )
            yield Problem("head", message, self.head.position + 1)
        elif [chain.hash_of(row) for row in self._store.rows(at - 1, at, 1)] != [noted.hash]:
            yield Problem("head", f"The events up to {at} are not those of the head that was given.", at)

    def _check_payloads(self) -> None:
        erased: list[ErasedPayload] = []
        after = ""
        while page := self._store.payloads(after, _PAYLOAD_PAGE):
            for stored in page:
                if isinstance(stored, ErasedPayload):
                    self.erased += 1
                    erased.append(stored)
                else:
                    self.payloads += 1
                    if stored.content() is None:
                        self._note_damaged(stored.digest)
            if len(erased) >= _ERASED_AT_ONCE:
                self._check_erased(erased)
                erased = []
            after = page[-1].digest
        self._check_erased(erased)

    def _check_erased(self, erased: list[ErasedPayload]) -> None:
        """Check that an event erased each of these payloads, reading each such event once."""
        by_position: dict[int, list[str]] = {}
        for each in erased:
            by_position.setdefault(each.position, []).append(each.digest)
        for position, digests in by_position.items():
            named = _erased_by(self._store, position) if isinstance(position, int) else frozenset()
            for digest in set(digests) - named:
                self._note_damaged(digest)

    def _note_damaged(self, digest: str) -> None:
        if len(self._damaged) < 1000 * MAX_PROBLEMS:
            self._damaged.add(digest)

    def _check_events(self) -> Iterator[Problem]:
        before = Head()
        trusted = True
        while rows := self._store.rows(before.position, self.head.position, _EVENT_PAGE):
            index = {row.position: row for row in self._store.index_rows(before.position, 2 * _EVENT_PAGE)}
            for row in rows:
                self.events += 1
                if row.position != before.position + 1:
                    yield _missing(before.position + 1)
                elif chain.follows(row, before.hash):
                    trusted = True
                    yield from self._check_event(row, index.get(row.position))
                elif trusted:
                    # The next link may fail only because this one did, so it is not blamed.
                    trusted = False
                    yield _broken(row, index.get(row.position))
                else:
                    trusted = True
                before = Head(row.position, chain.hash_of(row))
            self._reporter.progress("Verifying", before.position, self.head.position)
        beyond = self._store.index_rows(before.position, 1)
        if beyond and not self._store.rows(before.position, before.position + 1, 1):
            yield _missing(before.position + 1)

    def _check_event(self, row: EventRow, indexed: IndexEntry | None) -> Iterator[Problem]:
        envelope = chain.decode_row(row).envelope
        at = row.position
        if indexed != IndexEntry(at, envelope.id, envelope.project, envelope.event.NAME):
            yield Problem("index", f"The index does not match event {at}.", at)
        named = list(dict.fromkeys(self._named_by(envelope.event)))
        for digest in self._store.missing_payloads(named) if named else ():
            yield Problem("payload_missing", f"The payload {digest} of event {at} is missing.", at, digest)
        for digest in named:
            if digest in self._damaged:
                self._damaged.remove(digest)
                yield Problem(
                    "payload_damaged", f"The payload {digest} of event {at} is damaged.", at, digest
                )

    def _named_by(self, event: Event) -> Iterator[str]:
        yield from event.payloads()
        if isinstance(event, FilesScanned):
            stored = self._store.payload(event.delta)
            if isinstance(stored, Payload) and (content := stored.content()):
                yield from msgspec.msgpack.decode(content, type=FileDelta).payloads()


def _erased_by(store: Store, position: int) -> frozenset[str]:
    for row in store.rows(position - 1, position, 1):
        if row.topic.startswith(f"{PayloadsErased.NAME}@"):
            try:
                event = chain.decode_row(row).event
            except LogDamaged:
                break
            if isinstance(event, PayloadsErased):
                return frozenset(event.digests)
    return frozenset()


def _missing(position: int) -> Problem:
    return Problem("missing", f"Event {position} is missing.", position)


def _broken(row: EventRow, indexed: IndexEntry | None) -> Problem:
    at = row.position
    if indexed and str(indexed.id).encode() not in row.state:
        return Problem("reordered", f"Event {at} is not the one that was appended at that place.", at)
    return Problem("changed", f"Event {at} was changed after it was appended.", at)
