"""Indexes a project's synced events: who created each item, and which were erased."""

from datetime import datetime
from functools import cached_property

from msgspec import Struct

from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.events import Envelope, Event
from lodemap.domain.payloads import Forgotten
from lodemap.domain.rules import RuleAdded
from lodemap.domain.signals import SignalProposed
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.ingest.sync.wire import SHARED

ItemKey = tuple[str, str]
"""A kind, such as `signal`, and an id."""


def item_key(event: Event) -> ItemKey | None:
    kinds = ("signal", "rule", "document", "decision", "task")
    return next(((kind, getattr(event, kind)) for kind in kinds if hasattr(event, kind)), None)


class SharedIndex(Struct):
    creators: dict[ItemKey, str] = {}
    """The actor of each item's first event."""
    naming: dict[str, Event] = {}
    """The event that names each payload, by digest."""

    def note(self, envelope: Envelope) -> None:
        if item := item_key(envelope.event):
            self.creators.setdefault(item, envelope.actor)
        for digest in envelope.event.payloads():
            self.naming.setdefault(digest, envelope.event)


class SharedState:
    """A project's synced items, including events that `note` adds before they are appended."""

    def __init__(self, log: EventLog, project: str) -> None:
        self._log = log
        self._project = project
        self._noted: list[Envelope] = []
        self._deleted: dict[str, datetime] = {}
        self.forgotten: set[ItemKey] = set()
        for recorded in log.read(project=project, names=[DocumentDeleted.NAME, Forgotten.NAME]):
            self._end(recorded.event)

    @cached_property
    def index(self) -> SharedIndex:
        index, stored = (
            SharedIndex(),
            self._log.read(project=self._project, names=[kind.NAME for kind in SHARED]),
        )
        for recorded in stored:
            index.note(recorded.envelope)
        for envelope in self._noted:
            index.note(envelope)
        return index

    @cached_property
    def proposed(self) -> set[ItemKey | None]:
        """The signals that came from a task, and so quote its prompt."""
        return {item_key(r.event) for r in self._log.read(project=self._project, names=[SignalProposed.NAME])}

    @cached_property
    def rules(self) -> set[ItemKey | None]:
        """Those that a person accepted. The others never leave their home."""
        return {item_key(r.event) for r in self._log.read(project=self._project, names=[RuleAdded.NAME])}

    def note(self, envelope: Envelope) -> None:
        self._end(envelope.event)
        self._noted.append(envelope)
        if "index" in vars(self):
            self.index.note(envelope)

    def is_erased(self, event: Event) -> bool:
        """Whether the event belongs to an item that was deleted or forgotten."""
        if isinstance(event, DocumentAdded):
            return event.document in self._deleted and event.at <= self._deleted[event.document]
        quotes = isinstance(event, SignalProposed) and ("task", event.task) in self.forgotten
        return quotes or item_key(event) in self.forgotten

    def words(self, digest: str) -> Payload | None:
        """The payload, if it is still stored and is salted text and not a file's content."""
        stored = self._log.store.payload(digest)
        return stored if isinstance(stored, Payload) and stored.salt else None

    def _end(self, event: Event) -> None:
        if isinstance(event, DocumentDeleted):
            self._deleted[event.document] = max(event.at, self._deleted.get(event.document, event.at))
        elif isinstance(event, Forgotten):
            self.forgotten.update(("task", task) for task in event.tasks)
            self.forgotten.update(("signal", signal) for signal in event.signals)
