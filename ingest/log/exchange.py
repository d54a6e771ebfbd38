"""Events as they travel between logs: each with its exact stored bytes and the payloads that it names."""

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
from lodemap.ingest.log.chain import Row
from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.log.store import Erased, Transaction
from lodemap.ingest.payload_deltas import standalone
from lodemap.ingest.payloads import Payload

_PAGE = 500


class Parcel(Struct, frozen=True):
    row: Row
    previous: str
    """The hash before it in the log that it comes from, by which it can be checked alone."""
    payloads: tuple[Payload, ...] = ()
    """Those that it names, but for file contents that an earlier parcel brought."""
    erased: tuple[str, ...] = ()
    """Those that it names, and that log has erased."""


class Merged(Struct):
    added: int = 0
    held: int = 0
    """Events that the log already had."""
    names: set[str] = set()
    """Of the events that were added."""


def parcels(
    log: EventLog, *, after: int = 0, until: int | None = None, project: str | None = None, files: bool = True
) -> Iterator[Parcel]:
    """Raises `LogDamaged` rather than pass damage on. Without `files`, files' texts and facts stay behind."""
    store, sent = log.store, set[str]()
    until = log.head().position if until is None else until
    before = Head()
    while rows := store.rows(after, until, _PAGE, project):
        for row in rows:
            previous = before.hash if row.position == before.position + 1 else log.hash_at(row.position - 1)
            if previous is None or not chain.follows(row, previous):
                raise LogDamaged(f"The log is damaged at event {row.position}.", chain.DAMAGE_HINT)
            event = chain.unseal(row).event
            named = list(event.payloads())
            if isinstance(event, PayloadsErased):
                sent.difference_update(event.digests)
            elif isinstance(event, FilesScanned) and files:
                named += [digest for digest in event.read(log).payloads() if digest not in sent]
                sent.update(named)
            stored = [_sound(digest, store.payload(digest)) for digest in dict.fromkeys(named)]
            erased = tuple(each.digest for each in stored if isinstance(each, Erased))
            yield Parcel(row, previous, tuple(each for each in stored if isinstance(each, Payload)), erased)
            before = Head(row.position, chain.hash_of(row))
        after = rows[-1].position


def _sound(digest: str, stored: Payload | Erased | None) -> Payload | Erased:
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


def merge(log: EventLog, incoming: Iterable[Parcel]) -> Merged:
    """Append the events that are new, all or none. An empty log ends with the very chain of the source.

    The parcels must have been checked, as `lines.decode` does. A home merges inside `scrub.erasing`.
    """
    with log.store.write() as transaction:
        merger = _Merger(log, transaction)
        for parcel in incoming:
            merger.take(parcel)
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
        """Payloads that did not come, each with its project and why, until an erasure accounts for them."""
        self._erasure_at = lru_cache(maxsize=256)(self._read_erasure)
        self._passed: set[str] = set()
        """The ids of the erasures that came before, in the order of the other log."""
        self.merged = Merged()

    def take(self, parcel: Parcel) -> None:
        envelope = chain.unseal(parcel.row).envelope
        if isinstance(envelope.event, PayloadsErased):
            self._passed.add(envelope.id)
        if self._transaction.holds_event(envelope.id):
            self.merged.held += 1
            return
        delta, files = (
            file_delta(envelope.event, parcel.payloads),
            self._files.setdefault(envelope.project, {}),
        )
        named, erased = dict.fromkeys([*envelope.event.payloads(), *delta.payloads()]), set(parcel.erased)
        admitted = [each for each in parcel.payloads if each.digest in named and self._admits(each, envelope)]
        self._transaction.insert_payloads(admitted, delta.predecessors(files))
        files.update((entry.path, entry) for entry in delta.changed)
        for digest in self._transaction.missing_payloads(named):
            self._awaited.setdefault(digest, (envelope.project, ELSEWHERE if digest in erased else LOST))
        self._append(envelope, parcel.row)
        self.merged.added += 1
        self.merged.names.add(envelope.event.NAME)

    def finish(self) -> None:
        absent: dict[tuple[str, str], list[str]] = {}
        for digest in self._transaction.missing_payloads(self._awaited):
            absent.setdefault(self._awaited[digest], []).append(digest)
        for (project, reason), digests in absent.items():
            for event in erasures(digests, reason):
                self._append(self._log.envelope(project, event))

    def _append(self, envelope: Envelope, row: Row | None = None) -> None:
        position = self._transaction.append(envelope, row).position
        if isinstance(event := envelope.event, PayloadsErased):
            # What another log dropped for room, or lost, this one may still have and need.
            gone = event.digests if event.is_forgetting else self._transaction.missing_payloads(event.digests)
            self._transaction.erase_payloads(gone, position)

    def _admits(self, payload: Payload, naming: Envelope) -> bool:
        """Forgotten content returns only if the home that forgot it has itself scanned it again since."""
        held = None if self._was_empty else self._log.store.payload(payload.digest)
        if not isinstance(held, Erased):
            return True
        reason, erasure = self._erasure_at(held.position)
        return reason in (COLLECTED, LOST) or (naming.origin == erasure.origin and erasure.id in self._passed)

    def _read_erasure(self, position: int) -> tuple[str, Envelope]:
        for recorded in self._log.read(after=position - 1, until=position):
            if isinstance(event := recorded.event, PayloadsErased):
                return event.reason, msgspec.structs.replace(recorded.envelope, event=PayloadsErased(()))
        raise LogDamaged(f"Event {position} is not the erasure that it should be.", chain.DAMAGE_HINT)
