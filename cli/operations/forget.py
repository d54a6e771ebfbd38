"""Erases chosen tasks, documents, signals and files from the log, and every copy of them in the home."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from lodemap.cli.arguments import SHORTEST_ID, parse_time, path_candidates
from lodemap.cli.keeping.scrub import erasing
from lodemap.cli.operations.documents import named_document
from lodemap.cli.request import Request
from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.events import Event
from lodemap.domain.payloads import FORGOTTEN, Forgotten, erasures
from lodemap.domain.projects import ProjectRegistered
from lodemap.domain.signals import SignalCleansed, SignalImported, SignalProposed, SignalSecreted
from lodemap.domain.tasks import TaskStarted
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.log.forgetting import Choice, widen
from lodemap.ingest.log.renames import earlier_versions
from lodemap.ingest.log.versions import Versions
from lodemap.ingest.signals import shared_file
from lodemap.ingest.sync.remotes import remembered
from lodemap.ingest.tasks.outbox import forgotten_records


class Asked(Struct, frozen=True):
    tasks: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    older_than: str | None = None
    everything: bool = False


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


def forget(request: Request, asked: Asked, *, dry_run: bool = False) -> ForgetAnswer:
    if asked == Asked():
        raise InvalidInput(
            "Name what to forget.",
            "Give --task, --document, --signal, --path or --older-than; or --all for the whole project.",
        )
    app, log = request.app, request.app.log
    request.take_in()
    project, name = logged_project(request)
    choice = _choice(request, project, asked)
    if dry_run:
        if (remote := remembered(app.home, project)) and not asked.everything:
            request.reporter.notice(
                f"The next sync with {remote.url} erases what was shared of this for the team too."
            )
        return _plan(app.home, log, project, name, choice, Versions(log))
    with erasing(app, request.reporter), app.scanner.paused(each.id for each in app.projects.list()):
        versions = Versions(log)
        answer = _plan(app.home, log, project, name, choice, versions)
        if not (choice.digests or choice.tasks or answer.payloads):
            return answer
        own = [*_endings(log, project, choice), *erasures(choice.digests, FORGOTTEN)]
        envelopes = [log.envelope(project, event, request.actor) for event in own]
        for other, digests in versions.by_project(choice.digests).items():
            if other != project:
                envelopes += [log.envelope(other, e, request.actor) for e in erasures(digests, FORGOTTEN)]
        if choice.everything:
            envelopes += [log.envelope(project, e, request.actor) for e in app.projects.removal(project)]
        checkouts = [c for each in app.projects.list() if each.id == project for c in each.checkouts]
        log.append(envelopes)
    for checkout in checkouts if choice.everything else ():
        app.scanner.forget(checkout)
    answer.erased = True
    return answer


def logged_project(request: Request) -> tuple[str, str]:
    """Its id and name. It may have been removed from the list, or have no checkout here."""
    known = [(each.id, each.name) for each in request.app.projects.list()]
    for recorded in reversed(list(request.app.log.read(names=[ProjectRegistered.NAME]))):
        assert isinstance(recorded.event, ProjectRegistered)
        known.append((recorded.envelope.project, recorded.event.name))
    if found := next((each for each in known if request.project in each), None):
        return found
    checkout = request.checkout()
    return checkout.project, checkout.name


def _choice(request: Request, project: str, asked: Asked) -> Choice:
    log = request.app.log
    started = (SignalSecreted.NAME, SignalProposed.NAME, SignalImported.NAME)
    choice = Choice(
        tasks={_id(log, project, "task", [TaskStarted.NAME], name) for name in asked.tasks},
        signals={_id(log, project, "signal", started, name) for name in asked.signals},
        before=None if asked.older_than is None else parse_time(asked.older_than),
        everything=asked.everything,
    )
    for name in asked.documents:
        try:
            choice.documents.add(_id(log, project, "document", [DocumentAdded.NAME], name))
        except NotFound:
            choice.documents.add(named_document(request, name))
    if asked.paths:
        # What changed on disk comes in first, or the next query would store the text again.
        checkout = request.checkout()
        request.app.scan(checkout, request.reporter)
        known = {path for places in Versions(log).places.values() for p, path in places if p == project}
        for typed in asked.paths:
            spelt = path_candidates(checkout.root, request.folder, typed) if typed.strip() else []
            if spelt[:1] == [""]:
                raise InvalidInput(f"{typed} is the whole project.", "Pass --all to forget that.")
            path = next((s for s in spelt if any(map(Choice(paths={s}).covers, known))), None)
            if path is None:
                raise NotFound(
                    f"The log holds no text of {typed[:200]!r} in {checkout.name}.",
                    "Name a file or a folder as it is, or was, in the project.",
                )
            choice.paths.add(path)
    return choice


def _id(log: EventLog, project: str, kind: str, names: Iterable[str], typed: str) -> str:
    """From the log, which also knows those that were cleansed or deleted."""
    every: set[str] = {getattr(each.event, kind) for each in log.read(project=project, names=list(names))}
    found = {typed} & every or {key for key in every if len(typed) >= SHORTEST_ID and key.startswith(typed)}
    if len(found) > 1:
        raise InvalidInput(f"{len(found)} {kind}s have an id that starts with {typed}.", "Give more of it.")
    if not found:
        listing = "sniff" if kind == "signal" else f"{kind} list"
        raise NotFound(f"This project has no {kind} {typed[:80]!r}.", f"`lodemap {listing}` shows the ids.")
    return found.pop()


def _plan(
    home: Path, log: EventLog, project: str, name: str, choice: Choice, versions: Versions
) -> ForgetAnswer:
    """Completes `choice.digests`."""
    earlier = earlier_versions(log, project, choice.names) if choice.paths else set()
    moved = {(entry.path, digest) for entry in earlier for digest in (entry.text, entry.facts) if digest}
    present = (
        e for (owner, _), each in versions.checkouts.items() if owner == project for e in each.values()
    )
    choice.former = {entry.path for entry in earlier} - {e.path for e in present if e not in earlier}
    widen(log, project, choice)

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
    return ForgetAnswer(name, False, len(held) + len(unsent), *chosen, places, current, shared)


def _endings(log: EventLog, project: str, choice: Choice) -> list[Event]:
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
    ]


def _forgotten(choice: Choice) -> Forgotten:
    named = choice.tasks, choice.documents, choice.signals, choice.paths | choice.former
    tasks, documents, signals, paths = (tuple(sorted(each)) for each in named)
    before = choice.before.isoformat(timespec="seconds") if choice.before else ""
    return Forgotten(tasks, documents, signals, paths, before, choice.everything)
