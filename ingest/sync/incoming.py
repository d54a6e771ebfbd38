"""Decides which of a page's events a log takes, and appends them all at once."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace

from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.errors import LogTooNew
from lodemap.domain.events import Envelope, Event
from lodemap.domain.payloads import FORGOTTEN, Forgotten, PayloadsErased, erasures
from lodemap.domain.signals import Change
from lodemap.domain.tasks import TaskStarted
from lodemap.domain.tokens import Caller
from lodemap.ingest.log import EventLog, chain
from lodemap.ingest.log.exchange import Parcel, merge
from lodemap.ingest.log.store import Erased
from lodemap.ingest.payloads import Payload
from lodemap.ingest.sync.holdings import Holdings, Thing, thing_of
from lodemap.ingest.sync.wire import OF_TASKS, Receipt, Refusal, Shared, opened
from lodemap.ingest.tasks.records import derived_id

_CLOCK_ERROR = timedelta(days=1)
_NEEDS_ADMIN = "only an admin may erase a document, or what someone else made"


def take(log: EventLog, project: str, page: Sequence[Shared], pusher: Caller | None = None) -> Receipt:
    """A server names the `pusher`. A home trusts its server with names, but with no more than the project.

    Call it inside `scrub.erasing`.
    """
    fresh = {each.id: each for each in page if not log.store.holds_event(each.id)}
    if not fresh:
        return Receipt()
    screen, refused = _Screen(log, project, pusher), []
    for shared in fresh.values():
        try:
            screen.admit(*opened(shared, project))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            refused.append(Refusal(shared.id, str(error)[:300]))
        except LogTooNew:
            if not pusher:
                raise
            refused.append(Refusal(shared.id, "the server's Lodemap is too old for it"))
    count = len(screen.admitted)
    return Receipt(count - merge(log, screen.parcels()).held, refused)


class _Screen:
    def __init__(self, log: EventLog, project: str, pusher: Caller | None) -> None:
        self._log = log
        self._project = project
        self._pusher = pusher
        self._is_admin = pusher is None or pusher.may(project, "admin")
        self._holdings = Holdings(log, project)
        self._named: set[str] = set()
        self.admitted: list[tuple[Envelope, list[Payload]]] = []

    def admit(self, envelope: Envelope, payloads: list[Payload]) -> None:
        """Raises `ValueError` with the reason for refusing it, or a part of it."""
        if self._pusher:
            envelope = self._vouched(envelope, self._pusher)
        event = envelope.event
        if isinstance(event, PayloadsErased | Forgotten):
            return self._admit_erasure(envelope)
        if isinstance(event, DocumentDeleted) and not self._is_admin:
            if self._would_erase(event):
                raise ValueError(_NEEDS_ADMIN)
            return None
        if isinstance(event, OF_TASKS) and thing_of(event) in self._holdings.forgotten:
            return None
        # Naming another's payload would be a way to read it, and then to erase it.
        if not all(map(self._is_free, event.payloads())):
            raise ValueError("it names a payload that belongs to another event")
        self._named.update(event.payloads())
        return self._keep(envelope, payloads)

    def parcels(self) -> list[Parcel]:
        """What has ended is erased in the same transaction, so that a crash cannot leave it readable."""
        holdings, admitted = self._holdings, self.admitted.copy()
        if any(isinstance(envelope.event, DocumentDeleted | Forgotten) for envelope, _ in admitted):
            naming = holdings.index.naming.items()
            late = [
                digest for digest, event in naming if holdings.has_ended(event) and holdings.words(digest)
            ]
            admitted += [(self._log.envelope(self._project, e), []) for e in erasures(late, FORGOTTEN)]
        parcels = []
        for envelope, payloads in admitted:
            kept = () if holdings.has_ended(envelope.event) else tuple(payloads)
            absent = {*envelope.event.payloads()} - {each.digest for each in kept}
            parcels.append(Parcel(chain.seal(envelope, 1, ""), "", kept, tuple(absent)))
        return parcels

    def _keep(self, envelope: Envelope, payloads: list[Payload]) -> None:
        self._holdings.note(envelope)
        self.admitted.append((envelope, payloads))

    def _vouched(self, envelope: Envelope, pusher: Caller) -> Envelope:
        event = envelope.event
        if max(envelope.time, getattr(event, "at", envelope.time)) > datetime.now(UTC) + _CLOCK_ERROR:
            raise ValueError("it is dated more than a day ahead of the server's clock")
        if isinstance(event, ConceptsLinked) and not pusher.may(event.other):
            raise ValueError("it links to a project that the server lacks, or that you may not read")
        if isinstance(event, TaskStarted) and ("task", event.task) in self._holdings.index.makers:
            raise ValueError("another task has its id")
        if isinstance(event, Change):
            event = replace(event, via=pusher.actor)
        return replace(envelope, actor=pusher.actor, event=event)

    def _is_free(self, digest: str) -> bool:
        stored = self._log.store.payload(digest)
        if isinstance(stored, Erased):
            return any(
                self._log.read(after=stored.position - 1, until=stored.position, project=self._project)
            )
        return stored is None and digest not in self._named

    def _would_erase(self, deleted: DocumentDeleted) -> bool:
        return any(
            isinstance(event, DocumentAdded)
            and event.document == deleted.document
            and event.at <= deleted.at
            and self._is_readable(digest)
            for digest, event in self._holdings.index.naming.items()
        )

    def _is_readable(self, digest: str) -> bool:
        coming = (each.digest for _, payloads in self.admitted for each in payloads)
        return bool(self._holdings.words(digest)) or digest in coming

    def _may_erase(self, thing: Thing | None) -> bool:
        if self._is_admin or self._pusher is None:
            return True
        return bool(
            thing and thing[0] != "document" and self._holdings.index.makers.get(thing) == self._pusher.actor
        )

    def _admit_erasure(self, envelope: Envelope) -> None:
        """Cut down to what the project holds, and then to what the pusher may erase."""
        event, index = envelope.event, self._holdings.index
        part: Event
        if isinstance(event, PayloadsErased):
            asked = [d for d in event.digests if d in index.naming and self._is_readable(d)]
            allowed = [digest for digest in asked if self._may_erase(thing_of(index.naming[digest]))]
            part = PayloadsErased(tuple(allowed), FORGOTTEN)
        else:
            assert isinstance(event, Forgotten)
            listed = [*(("task", t) for t in event.tasks), *(("signal", s) for s in event.signals)]
            known = [t for t in listed if not self._pusher or t in index.makers]
            things = [thing for thing in known if thing not in self._holdings.forgotten]
            mine = [thing for thing in things if self._may_erase(thing)]
            tasks, signals = (tuple(key for kind, key in mine if kind == k) for k in ("task", "signal"))
            asked, allowed = [key for _, key in things], [*tasks, *signals]
            part = Forgotten(tasks, signals=signals)
        is_whole = len(allowed) == len(asked)
        if allowed:
            # A part leaves the id free, for the rest to follow when an admin's token sends it.
            key = envelope.id if is_whole else derived_id(envelope.id, *allowed)
            self._keep(replace(envelope, id=key, event=part), [])
        if not is_whole:
            raise ValueError(_NEEDS_ADMIN)
