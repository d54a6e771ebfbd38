"""Completes an erasure: in other projects, in current file entries, and for late arrivals."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from msgspec.structs import replace

from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.payloads import FORGOTTEN, Forgotten, PayloadsErased, erasures
from lodemap.domain.rules import RuleProposed
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.domain.signals import Change, SignalProposed
from lodemap.domain.tasks import ContextGiven
from lodemap.ingest.forget.file_versions import FileVersions
from lodemap.ingest.forget.selection import TaskEvent
from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.payloads import Payload


def complete_erasures(log: EventLog, since: int) -> None:
    """Append the erasures that the events after `since` imply. A second call adds nothing."""
    for project in sorted({each.envelope.project for each in log.read(after=since)}):
        log.record(project, erasures(_late_payloads(log, project), FORGOTTEN))
    forgotten: set[str] = set()
    told: dict[str, set[str]] = {}
    for each in log.read(after=since, names=[PayloadsErased.NAME]):
        if isinstance(each.event, PayloadsErased):
            told.setdefault(each.envelope.project, set()).update(each.event.digests)
            forgotten.update(each.event.digests if each.event.is_forgetting else ())
    if not forgotten:
        return
    versions = FileVersions(log)
    gone = {digest for digest in forgotten & versions.places.keys() if log.payload(digest) is None}
    # Equal bytes are stored once, so an erasure can take a file from a project that it does not name.
    for project, digests in versions.by_project(gone).items():
        log.record(project, erasures(digests - told.get(project, set()), FORGOTTEN))
    _clear_file_entries(log, versions, gone)


def _clear_file_entries(log: EventLog, versions: FileVersions, gone: set[str]) -> None:
    """A file that is still on disk is noted as having no text. Scans keep that until it changes."""
    for (project, checkout), files in versions.checkouts.items():
        blanks = tuple(
            replace(entry, text="", facts="", problem="forgotten")
            for _, entry in sorted(files.items())
            if entry.text in gone or entry.facts in gone
        )
        if blanks:
            delta = Payload.of(msgspec.msgpack.encode(FileDelta(blanks)))
            log.record(project, [FilesScanned(checkout, delta.digest)], [delta])


def _late_payloads(log: EventLog, project: str) -> set[str]:
    """What is still stored of deleted and forgotten things, because it came from another log afterwards."""
    ends: dict[tuple[str, str], datetime] = {}

    def end(kind: str, names: Collection[str], time: datetime) -> None:
        ends.update(((kind, name), max(time, ends.get((kind, name), time))) for name in names)

    for recorded in log.read(project=project, names=[DocumentDeleted.NAME, Forgotten.NAME]):
        if isinstance(event := recorded.event, DocumentDeleted):
            end("document", [event.document], event.at)
        elif isinstance(event, Forgotten):
            end("task", event.tasks, recorded.envelope.time)
            end("signal", event.signals, recorded.envelope.time)
    late: set[str] = set()
    for recorded in log.read(project=project) if ends else ():
        event = recorded.event
        if isinstance(event, DocumentAdded):
            # One that was added again after the deletion is a new document.
            deleted = ends.get(("document", event.document))
            is_late = deleted is not None and event.at <= deleted
        elif isinstance(event, Change):
            is_late = ("signal", event.signal) in ends or (
                isinstance(event, SignalProposed) and ("task", event.task) in ends
            )
        else:
            is_late = (
                isinstance(event, TaskEvent | ContextGiven | RuleProposed) and ("task", event.task) in ends
            )
        late.update(event.payloads() if is_late else ())
    return {digest for digest in late if isinstance(log.store.payload(digest), Payload)}
