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
from lodemap.domain.rules import RuleAdded
from lodemap.domain.signals import Change
from lodemap.domain.tasks import TaskStarted
from lodemap.domain.tokens import Caller
from lodemap.ingest.log import EventLog, chain
from lodemap.ingest.log.exchange import EventPackage, merge
from lodemap.ingest.log.store import ErasedPayload
from lodemap.ingest.payloads import Payload
from lodemap.ingest.sync.shared_state import ItemKey, SharedState, item_key
from lodemap.ingest.sync.wire import TASK_EVENTS, PushResult, RefusedEvent, SyncEvent, decode_sync_event
from lodemap.ingest.tasks.records import derived_id

_CLOCK_ERROR = timedelta(days=1)
_NEEDS_ADMIN = "only an admin may erase a document, or what someone else made"


def receive_events(
    log: EventLog, project: str, page: Sequence[SyncEvent], pusher: Caller | None = None
) -> PushResult:
    """Validate a page of events and append the allowed ones. A server passes the `pusher`.

    Call it inside `scrub.erasing`.
    """
    fresh = {each.id: each for each in page if not log.store.holds_event(each.id)}
    if not fresh:
        return PushResult()
    incoming, refused = _IncomingFilter(log, project, pusher), []
    for shared in fresh.values():
        try:
            incoming.admit(*decode_sync_event(shared, project))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            refused.append(RefusedEvent(shared.id, str(error)[:300]))
        except LogTooNew:
            if not pusher:
                raise
            refused.append(RefusedEvent(shared.id, "the server's Lodemap is too old for it"))
    count = len(incoming.admitted)
    return PushResult(count - merge(log, incoming.packages()).held, refused)


class _IncomingFilter:
    def __init__(self, log: EventLog, project: str, pusher: Caller | None) -> None:
        self._log = log
        self._project = project
        self._pusher = pusher
        self._is_admin = pusher is None or pusher.may(project, "admin")
        self._shared_state = SharedState(log, project)
        self._named: set[str] = set()
        self.admitted: list[tuple[Envelope, list[Payload]]] = []

    def admit(self, envelope: Envelope, payloads: list[Payload]) -> None:
        """Raises `ValueError` with the reason for refusing it, or a part of it."""
        if self._pusher:
            envelope = self._attributed(envelope, self._pusher)
        event = envelope.event
        if isinstance(event, PayloadsErased | Forgotten):
            return self._admit_erasure(envelope)
        if isinstance(event, DocumentDeleted) and not self._is_admin:
            if self._would_erase(event):
                raise ValueError(_NEEDS_ADMIN)
            return None
        if isinstance(event, TASK_EVENTS) and item_key(event) in self._shared_state.forgotten:
            return None
        # Naming another's payload would be a way to read it, and then to erase it.
        if not all(map(self._is_free, event.payloads())):
            raise ValueError("it names a payload that belongs to another event")
        self._named.update(event.payloads())
        return self._keep(envelope, payloads)

    def packages(self) -> list[EventPackage]:
        """The admitted events, with the erasures that they imply, for one transaction."""
        shared_state, admitted = self._shared_state, self.admitted.copy()
        if any(isinstance(envelope.event, DocumentDeleted | Forgotten) for envelope, _ in admitted):
            naming = shared_state.index.naming.items()
            late = [
                digest
                for digest, event in naming
                if shared_state.is_erased(event) and shared_state.words(digest)
            ]
            admitted += [(self._log.envelope(self._project, e), []) for e in erasures(late, FORGOTTEN)]
        packages = []
        for envelope, payloads in admitted:
            kept = () if shared_state.is_erased(envelope.event) else tuple(payloads)
            absent = {*envelope.event.payloads()} - {each.digest for each in kept}
            packages.append(EventPackage(chain.encode_row(envelope, 1, ""), "", kept, tuple(absent)))
        return packages

    def _keep(self, envelope: Envelope, payloads: list[Payload]) -> None:
        self._shared_state.note(envelope)
        self.admitted.append((envelope, payloads))

    def _attributed(self, envelope: Envelope, pusher: Caller) -> Envelope:
        event = envelope.event
        if max(envelope.time, getattr(event, "at", envelope.time)) > datetime.now(UTC) + _CLOCK_ERROR:
            raise ValueError("it is dated more than a day ahead of the server's clock")
        if isinstance(event, ConceptsLinked) and not pusher.may(event.other):
            raise ValueError("it links to a project that the server lacks, or that you may not read")
        if isinstance(event, TaskStarted) and ("task", event.task) in self._shared_state.index.creators:
            raise ValueError("another task has its id")
        if isinstance(event, RuleAdded) and ("rule", event.rule) in self._shared_state.index.creators:
            raise ValueError("another rule has its id")
        if isinstance(event, Change | RuleAdded):
            event = replace(event, via=pusher.actor)
        return replace(envelope, actor=pusher.actor, event=event)

    def _is_free(self, digest: str) -> bool:
        stored = self._log.store.payload(digest)
        if isinstance(stored, ErasedPayload):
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
            for digest, event in self._shared_state.index.naming.items()
        )

    def _is_readable(self, digest: str) -> bool:
        coming = (each.digest for _, payloads in self.admitted for each in payloads)
        return bool(self._shared_state.words(digest)) or digest in coming

    def _may_erase(self, item: ItemKey | None) -> bool:
        if self._is_admin or self._pusher is None:
            return True
        return bool(
            item
            and item[0] != "document"
            and self._shared_state.index.creators.get(item) == self._pusher.actor
        )

    def _admit_erasure(self, envelope: Envelope) -> None:
        """Admit the part of an erasure that is in this project and that the pusher may erase."""
        event, index = envelope.event, self._shared_state.index
        part: Event
        if isinstance(event, PayloadsErased):
            asked = [d for d in event.digests if d in index.naming and self._is_readable(d)]
            allowed = [digest for digest in asked if self._may_erase(item_key(index.naming[digest]))]
            part = PayloadsErased(tuple(allowed), FORGOTTEN)
        else:
            assert isinstance(event, Forgotten)
            listed = [*(("task", t) for t in event.tasks), *(("signal", s) for s in event.signals)]
            known = [t for t in listed if not self._pusher or t in index.creators]
            items = [item for item in known if item not in self._shared_state.forgotten]
            mine = [item for item in items if self._may_erase(item)]
            tasks, signals = (tuple(key for kind, key in mine if kind == k) for k in ("task", "signal"))
            asked, allowed = [key for _, key in items], [*tasks, *signals]
            part = Forgotten(tasks, signals=signals)
        is_whole = len(allowed) == len(asked)
        if allowed:
            # A part leaves the id free, for the rest to follow when an admin's token sends it.
            key = envelope.id if is_whole else derived_id(envelope.id, *allowed)
            self._keep(replace(envelope, id=key, event=part), [])
        if not is_whole:
            raise ValueError(_NEEDS_ADMIN)
