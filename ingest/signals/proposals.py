"""After a task stops: proposes a DANGER signal where an edit made the tests fail and was then undone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from lodemap.domain.anchors import Place, mark
from lodemap.domain.files import Role
from lodemap.domain.located_signals import SignalLookup
from lodemap.domain.paths import native
from lodemap.domain.projects import Checkout
from lodemap.domain.scans import FilesScanned
from lodemap.domain.signals import DANGER, Note, SignalProposed
from lodemap.domain.tasks import Task, TaskLookup, TaskStep, title_of
from lodemap.ingest.log import EventLog
from lodemap.ingest.signals.service import SignalService

_RECENT_TASKS = 3
"""An edit is often undone in a later task, when the user asks for that."""
_STRENGTH = 0.7


class _FailingEdit(Struct, frozen=True):
    """An edit after which the tests failed, though they were not known to fail before it."""

    task: Task
    path: str
    begun: datetime
    edited: datetime
    """The file was first changed between these two times."""
    failure: TaskStep


def propose_dangers(
    log: EventLog, tasks: TaskLookup, checkout: Checkout, signals: Callable[[], SignalLookup]
) -> None:
    recent = [task for task in tasks.newest_first() if task.checkout == checkout.id][:_RECENT_TASKS]
    steps = {task.id: tasks.steps(task.id) for task in recent}
    runs = [step for each in steps.values() for step in each if _is_test_run(step)]
    suspects = [
        suspect
        for task in recent
        for suspect in _suspects(task, steps[task.id])
        if _was_put_back(checkout, suspect, runs)
    ]
    if not suspects:
        return
    service = SignalService(log, view := signals())
    files, items = view.files, view.by_id.values()
    waiting = {item.place.path for item in items if item.stored.state.status == "proposed"}
    for each in suspects:
        signal, entry = mark(each.task.id, each.path), files.get(each.path)
        if not entry or entry.role is Role.TEST or each.path in waiting or view.is_ignored(each.path):
            continue
        if signal not in view.states and entry.blob in _versions_before(log, checkout, each):
            waiting.add(each.path)
            note, anchor = service.store(_note(tasks, each)), service.anchor(Place(each.path))
            service.changes.append(
                SignalProposed(signal, view.now, DANGER, note, anchor, _STRENGTH, task=each.task.id)
            )
    service.record("lodemap")


def _is_test_run(step: TaskStep) -> bool:
    return step.event.action == "tested" and step.event.ok is not None


def _suspects(task: Task, steps: Sequence[TaskStep]) -> Iterator[_FailingEdit]:
    untested: dict[str, tuple[datetime, datetime]] = {}
    before, failing = task.started, False
    for step in steps:
        if step.event.action == "modified" and not step.event.inferred:
            for path in step.event.paths:
                untested.setdefault(path, (before, step.time))
        elif _is_test_run(step):
            if not step.event.ok and not failing:
                yield from (_FailingEdit(task, path, *span, step) for path, span in untested.items())
            untested, failing = {}, not step.event.ok
        before = step.time


def _was_put_back(checkout: Checkout, suspect: _FailingEdit, runs: Sequence[TaskStep]) -> bool:
    """Whether the file was written after the failure. If the tests then still fail, it was not to blame."""
    with suppress(OSError):
        written = (checkout.root / native(suspect.path)).stat().st_mtime
        later = [run for run in runs if run.time.timestamp() > written]
        cleared = not later or min(later, key=lambda run: run.time).event.ok
        return written > suspect.failure.time.timestamp() and bool(cleared)
    return False


def _versions_before(log: EventLog, checkout: Checkout, suspect: _FailingEdit) -> set[str]:
    """The file's last version before the edit, as nearly as the scans tell."""
    versions: set[str] = set()
    for recorded in log.read(project=checkout.project, names=[FilesScanned.NAME]):
        time, scan = recorded.envelope.time, recorded.event
        if isinstance(scan, FilesScanned) and scan.checkout == checkout.id and time < suspect.edited:
            found = {entry.blob for entry in scan.read(log).changed if entry.path == suspect.path}
            versions = found if found and time < suspect.begun else versions | found
    return versions


def _note(tasks: TaskLookup, suspect: _FailingEdit) -> Note:
    request, command = (
        title_of(tasks.text(suspect.task.prompt)),
        title_of(tasks.text(suspect.failure.event.detail)),
    )
    purpose, tests = f' for "{request}"' if request else "", f"`{command}`" if command else "the tests"
    return Note(f"An edit here{purpose} made {tests} fail, and was undone.", suspect.task.actor)
