"""Exports events with their payloads, and merges such events into a log."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec
from msgspec import Struct

from lodemap.domain.errors import InvalidInput, LogDamaged
from lodemap.domain.events import Envelope, Event
from lodemap.domain.files import FileEntry
from lodemap.domain.log import Head
from lodemap.domain.payloads import COLLECTED, ELSEWHERE, LOST, PayloadsErased, erasures
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.ingest.log import chain
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.log.store import ErasedPayload, Transaction
from lodemap.ingest.payload_deltas import standalone
from lodemap.ingest.payloads import Payload

_PAGE = 500


class EventPackage(Struct, frozen=True):
    row: EventRow
    previous: str
    """The previous hash in the source log, which lets this event be verified alone."""
    payloads: tuple[Payload, ...] = ()
    """The event's payloads, except file contents that an earlier package holds."""
    erased: tuple[str, ...] = ()
    """The digests of the event's payloads that the source log has erased."""


class MergeResult(Struct):
    added: int = 0
    held: int = 0
    """Events that the log already had."""
    names: set[str] = set()
    """The names of the events that were added."""


def export_events(
    log: EventLog, *, after: int = 0, until: int | None = None, project: str | None = None, files: bool = True
) -> Iterator[EventPackage]:
    """Yield verified events, or raise `LogDamaged`. Without `files`, omit files' texts and facts."""
    store, sent = log.store, set[str]()
    until = log.head().position if until is None else until
    before = Head()
    while rows := store.rows(after, until, _PAGE, project):
        for row in rows:
            previous = before.hash if row.position == before.position + 1 else log.hash_at(row.position - 1)
            if previous is None or not chain.follows(row, previous):
                raise LogDamaged(f"The log is damaged at event {row.position}.", chain.DAMAGE_HINT)
            event = chain.decode_row(row).event
            named = list(event.payloads())
            if isinstance(event, PayloadsErased):
                sent.difference_update(event.digests)
            elif isinstance(event, FilesScanned) and files:
                named += [digest for digest in event.read(log).payloads() if digest not in sent]
                sent.update(named)
            stored = [_verified(digest, store.payload(digest)) for digest in dict.fromkeys(named)]
            erased = tuple(each.digest for each in stored if isinstance(each, ErasedPayload))
            yield EventPackage(
                row, previous, tuple(each for each in stored if isinstance(each, Payload)), erased
            )
            before = Head(row.position, chain.hash_of(row))
        after = rows[-1].position


def _verified(digest: str, stored: Payload | ErasedPayload | None) -> Payload | ErasedPayload:
    sound = standalone(stored) if isinstance(stored, Payload) else stored
    if sound is None:
        raise LogDamaged(f"The log's payload {digest} is damaged or missing.", chain.DAMAGE_HINT)
    return sound


def file_delta(event: Event, payloads: Iterable[Payload | None]) -> FileDelta:
    """A scan's delta, if it is among these payloads; otherwise an empty one."""
    for payload in payloads if isinstance(event, FilesScanned) else ():
        if isinstance(payload, Payload) and payload.digest in event.payloads():
            try:
                return msgspec.msgpack.decode(payload.content() or b"", type=FileDelta)
            except msgspec.DecodeError as error:
                raise InvalidInput(f"The payload {payload.digest} is not a scan's delta.") from error
    return FileDelta()


def merge(log: EventLog, incoming: Iterable[EventPackage]) -> MergeResult:
    """Append the events that are new, all or none. An empty log ends with the very chain of the source.

    The packages must be verified, as by `jsonl.decode`. A home merges inside `scrub.erasing`.
    """
    with log.store.write() as transaction:
        merger = _Merger(log, transaction)
        for package in incoming:
            merger.take(package)
        merger.finish()
    return merger.merged


class _Merger:
    """It writes through the transaction, and reads from the store what the log held before the merge."""

    def __init__(self, log: EventLog, transaction: Transaction) -> None:
        self._log = log
        self._transaction = transaction
        self._was_empty = not transaction.head.position
        self._files: dict[str, dict[str, FileEntry]] = {}
        """By project, the latest version of each file that came."""
        self._awaited: dict[str, tuple[str, str]] = {}
        """Missing payloads, with project and reason. `finish` records them as erased."""
        self._erasure_at = lru_cache(maxsize=256)(self._read_erasure)
        self._passed: set[str] = set()
        """The ids of the erasures that came before, in the order of the other log."""
        self.merged = MergeResult()

    def take(self, package: EventPackage) -> None:
        envelope = chain.decode_row(package.row).envelope
        if isinstance(envelope.event, PayloadsErased):
            self._passed.add(envelope.id)
        if self._transaction.holds_event(envelope.id):
            self.merged.held += 1
            return
        delta, files = (
            file_delta(envelope.event, package.payloads),
            self._files.setdefault(envelope.project, {}),
        )
        named, erased = dict.fromkeys([*envelope.event.payloads(), *delta.payloads()]), set(package.erased)
        admitted = [
            each for each in package.payloads if each.digest in named and self._admits(each, envelope)
        ]
        self._transaction.insert_payloads(admitted, delta.predecessors(files))
        files.update((entry.path, entry) for entry in delta.changed)
        for digest in self._transaction.missing_payloads(named):
            self._awaited.setdefault(digest, (envelope.project, ELSEWHERE if digest in erased else LOST))
        self._append(envelope, package.row)
        self.merged.added += 1
        self.merged.names.add(envelope.event.NAME)

    def finish(self) -> None:
        absent: dict[tuple[str, str], list[str]] = {}
        for digest in self._transaction.missing_payloads(self._awaited):
            absent.setdefault(self._awaited[digest], []).append(digest)
        for (project, reason), digests in absent.items():
            for event in erasures(digests, reason):
                self._append(self._log.envelope(project, event))

    def _append(self, envelope: Envelope, row: EventRow | None = None) -> None:
        position = self._transaction.append(envelope, row).position
        if isinstance(event := envelope.event, PayloadsErased):
            # What another log dropped for room, or lost, this one may still have and need.
            gone = event.digests if event.is_forgetting else self._transaction.missing_payloads(event.digests)
            self._transaction.erase_payloads(gone, position)

    def _admits(self, payload: Payload, naming: Envelope) -> bool:
        """Forgotten content returns only if the home that forgot it has itself scanned it again since."""
        held = None if self._was_empty else self._log.store.payload(payload.digest)
        if not isinstance(held, ErasedPayload):
            return True
        reason, erasure = self._erasure_at(held.position)
        return reason in (COLLECTED, LOST) or (naming.origin == erasure.origin and erasure.id in self._passed)

    def _read_erasure(self, position: int) -> tuple[str, Envelope]:
        for recorded in self._log.read(after=position - 1, until=position):
            if isinstance(event := recorded.event, PayloadsErased):
                return event.reason, msgspec.structs.replace(recorded.envelope, event=PayloadsErased(()))
        raise LogDamaged(f"Event {position} is not the erasure that it should be.", chain.DAMAGE_HINT)
