"""Erases chosen tasks, documents, signals and files from the log, and every copy of them in the home."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated

from lodemap.cli.app.documents.operations import named_document
from lodemap.cli.app.operation import Arg, DryRun, Filter, Names, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import erasing
from lodemap.domain.arguments import parse_time
from lodemap.domain.documents import DocumentAdded
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.payloads import FORGOTTEN, erasures
from lodemap.domain.projects import ProjectRegistered
from lodemap.domain.rules import RuleAdded, RuleProposed
from lodemap.domain.signals import SignalImported, SignalProposed, SignalSecreted
from lodemap.domain.tasks import TaskStarted
from lodemap.ingest.forget.file_versions import FileVersions
from lodemap.ingest.forget.plan import ForgetAnswer, ending_events, logged_id, plan_forgetting
from lodemap.ingest.forget.selection import ForgetSelection
from lodemap.ingest.sync.remotes import load_remote


@operation(command="forget")
def forget(
    request: Request,
    task: Annotated[Names, Arg("A task's prompt, commands and summary.", "ID")] = (),
    document: Annotated[Names, Arg("A document, in all its versions.", "NAME")] = (),
    signal: Annotated[Names, Arg("A signal, in all its wordings.", "ID")] = (),
    path: Annotated[tuple[Filter, ...], Arg("A file or folder, and the signals on it.", "PATH")] = (),
    older_than: Annotated[
        Filter | None, Arg("Tasks, signals, documents and replaced files: 90d.", "AGE|DATE")
    ] = None,
    everything: Annotated[bool, Arg("The whole project, which also leaves the list.", flag="--all")] = False,
    dry_run: DryRun = False,
    rule: Annotated[Names, Arg("A rule, and the task in which it was said.", "ID")] = (),
) -> ForgetAnswer:
    """Erase text for good, from the log and every other file of the home. The log records that it did.

    Examples:
      lodemap forget --task 3f9a1c
      lodemap forget --path config/keys.py --yes
      lodemap forget --older-than 90d --dry-run
    """
    if not (task or document or signal or rule or path or everything) and older_than is None:
        raise InvalidInput(
            "Name what to forget.",
            "Give --task, --document, --signal, --rule, --path or --older-than; or --all for everything.",
        )
    app, log = request.app, request.app.log
    request.take_in()
    project, name = logged_project(request)
    started = SignalSecreted.NAME, SignalProposed.NAME, SignalImported.NAME
    choice = ForgetSelection(
        tasks={logged_id(log, project, "task", [TaskStarted.NAME], each) for each in task},
        signals={logged_id(log, project, "signal", started, each) for each in signal},
        rules={logged_id(log, project, "rule", [RuleProposed.NAME, RuleAdded.NAME], each) for each in rule},
        documents={_document(request, project, each) for each in document},
        paths=set(_paths(request, project, path)) if path else set(),
        before=None if older_than is None else parse_time(older_than, datetime.now(UTC)),
        everything=everything,
    )
    if dry_run:
        if (remote := load_remote(app.home, project)) and not everything:
            request.reporter.notice(
                f"The next sync with {remote.url} erases what was shared of this for the team too."
            )
        return plan_forgetting(app.home, log, project, name, choice, FileVersions(log))
    with erasing(app, request.reporter), app.scanner.paused(each.id for each in app.projects.list()):
        versions = FileVersions(log)
        answer = plan_forgetting(app.home, log, project, name, choice, versions)
        if not (choice.digests or choice.tasks or answer.payloads):
            return answer
        own = [*ending_events(log, project, choice), *erasures(choice.digests, FORGOTTEN)]
        envelopes = [log.envelope(project, event, request.actor) for event in own]
        for other, digests in versions.by_project(choice.digests).items():
            if other != project:
                envelopes += [log.envelope(other, e, request.actor) for e in erasures(digests, FORGOTTEN)]
        if choice.everything:
            envelopes += [log.envelope(project, e, request.actor) for e in app.projects.removal(project)]
        log.append(envelopes)
    app.projects.list()  # The scanner hears of the checkouts that went.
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


def _document(request: Request, project: str, name: str) -> str:
    try:
        return logged_id(request.app.log, project, "document", [DocumentAdded.NAME], name)
    except NotFound:
        return named_document(request, name)


def _paths(request: Request, project: str, names: Sequence[str]) -> Iterator[str]:
    # What changed on disk comes in first, or the next query would store the text again.
    checkout = request.checkout()
    request.app.scan(checkout, request.reporter)
    known = {
        path for places in FileVersions(request.app.log).places.values() for p, path in places if p == project
    }
    for name in names:
        candidates = request.paths(checkout)(name) if name.strip() else []
        if candidates[:1] == [""]:
            raise InvalidInput(f"{name} is the whole project.", "Pass --all to forget that.")
        path = next(
            (each for each in candidates if any(map(ForgetSelection(paths={each}).covers, known))), None
        )
        if path is None:
            raise NotFound(
                f"The log holds no text of {name[:200]!r} in {checkout.name}.",
                "Name a file or a folder as it is, or was, in the project.",
            )
        yield path
