"""Works out what a `forget` would erase, and the events that record it."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from lodemap.domain.arguments import SHORTEST_ID, whole_id
from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.events import Event
from lodemap.domain.payloads import Forgotten
from lodemap.domain.rules import RuleRemoved
from lodemap.domain.signals import SignalCleansed
from lodemap.ingest.forget.file_versions import FileVersions
from lodemap.ingest.forget.outbox import forgotten_records
from lodemap.ingest.forget.renames import earlier_versions
from lodemap.ingest.forget.selection import ForgetSelection, expand_selection
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.ingest.signals import shared_file


class ForgetAnswer(Struct):
    project: str
    erased: bool
    """False for a dry run, and where there was nothing to forget."""
    payloads: int
    tasks: list[str]
    documents: list[str]
    signals: list[str]
    files: list[str]
    """Those of which some version goes."""
    on_disk: list[str]
    """Of these, the ones that a checkout still has."""
    shared: list[str]
    """Other files with the very same text, which therefore stays."""
    ok: bool = True
    problems: list[str] = []
    rules: list[str] = []


def logged_id(log: EventLog, project: str, kind: str, names: Iterable[str], typed: str) -> str:
    """From the log, which also knows those that were cleansed or deleted."""
    every: set[str] = {getattr(each.event, kind) for each in log.read(project=project, names=list(names))}
    return whole_id(typed, every, kind, "sniff" if kind == "signal" else f"{kind} list", SHORTEST_ID)


def plan_forgetting(
    home: Path, log: EventLog, project: str, name: str, choice: ForgetSelection, versions: FileVersions
) -> ForgetAnswer:
    """Completes `choice.digests`."""
    earlier = earlier_versions(log, project, choice.names) if choice.paths else set()
    moved = {(entry.path, digest) for entry in earlier for digest in (entry.text, entry.facts) if digest}
    present = (
        e for (owner, _), each in versions.checkouts.items() if owner == project for e in each.values()
    )
    choice.former = {entry.path for entry in earlier} - {e.path for e in present if e not in earlier}
    expand_selection(log, project, choice)

    def is_chosen(path: str) -> bool:
        return choice.everything or choice.names(path) or path in choice.sources

    files = versions.at(project, is_chosen) | {digest for _, digest in moved}
    # Equal bytes are stored once, and another file must not lose its text.
    users = {
        digest: {
            path
            for owner, path in versions.current.get(digest, ())
            if owner != project or not (is_chosen(path) or (path, digest) in moved)
        }
        for digest in files
    }
    files = {digest for digest in files if not users[digest]}
    if choice.before:
        files |= versions.superseded(choice.before, project)
    for digest in versions.at(project, lambda path: path == shared_file.NAME) if choice.signals else ():
        content = log.payload(digest) or b""
        if any(signal.encode() in content for signal in choice.signals):
            files.add(digest)
    choice.digests |= files
    held = {digest for digest in choice.digests if isinstance(log.store.payload(digest), Payload)}
    places, current = (
        sorted({path for digest in files & held for owner, path in each.get(digest, ()) if owner == project})
        for each in (versions.places, versions.current)
    )
    shared = sorted({path for digest in users.keys() & versions.texts for path in users[digest]})
    chosen = sorted(choice.tasks), sorted(choice.documents), sorted(choice.signals)
    unsent = list(forgotten_records(home, log, project, _forgotten(choice)))
    return ForgetAnswer(
        name, False, len(held) + len(unsent), *chosen, places, current, shared, rules=sorted(choice.rules)
    )


def ending_events(log: EventLog, project: str, choice: ForgetSelection) -> list[Event]:
    """Deleting and cleansing keep a team's shared file, or another log, from bringing them back."""
    now = datetime.now(UTC)
    ends = dict.fromkeys(sorted(choice.documents), now)
    for recorded in log.read(project=project, names=[DocumentAdded.NAME]):
        if isinstance(added := recorded.event, DocumentAdded) and added.document in ends:
            ends[added.document] = max(ends[added.document], added.at + timedelta(microseconds=1))
    return [
        _forgotten(choice),
        *(DocumentDeleted(document, at) for document, at in ends.items()),
        *(SignalCleansed(signal, now) for signal in sorted(choice.signals)),
        *map(RuleRemoved, sorted(choice.rules)),
    ]


def _forgotten(choice: ForgetSelection) -> Forgotten:
    named = choice.tasks, choice.documents, choice.signals, choice.paths | choice.former
    tasks, documents, signals, paths = (tuple(sorted(each)) for each in named)
    before = choice.before.isoformat(timespec="seconds") if choice.before else ""
    return Forgotten(tasks, documents, signals, paths, before, choice.everything)
