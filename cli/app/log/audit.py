"""Lists events by filter, and the history of a file, a task, a signal or a document."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import Arg, Filter, Name, Names, Position, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.tasks import tasks_of
from lodemap.domain.arguments import SHORTEST_ID
from lodemap.domain.errors import NotFound
from lodemap.domain.log import Head
from lodemap.domain.projects import Checkout
from lodemap.domain.targets import parse_target
from lodemap.domain.tasks import ContextGiven, Task, TaskClosed, TaskStarted
from lodemap.domain.tokens import OWNER
from lodemap.ingest.paths import path_candidates
from lodemap.projections.browsing.places import place_of
from lodemap.projections.log.describe import EventEntry
from lodemap.projections.log.search import EventFilter, bounded, event_types, find_events
from lodemap.projections.signals.projection import view_signals
from lodemap.projections.tasks.details import named_task

_ID = re.compile(r"[0-9a-f]{4,32}")
_SUBJECT_TYPES = ("rule", "signal", "document", "concept")


class LogAnswer(Struct):
    ok: bool
    events: list[EventEntry]
    """The latest that match, oldest first."""
    more: bool
    """Whether earlier ones match too."""
    head: Head
    """Of the project: follow the log by asking for what is after this position."""
    problems: list[str] = []


class AuditAnswer(Struct):
    kind: str
    """`task`, `path`, or `record` for a signal, a document or a decision."""
    subject: str
    events: list[EventEntry]
    more: bool


_Events = Annotated[int, Meta(ge=1, le=100_000), Arg("The most events: the latest.")]


@operation(command="log show", route="GET /events", role="reader")
def list_events(
    request: Request,
    type: Annotated[Names, Arg("Such as task.acted, or task for all of those.", "NAME")] = (),
    task: Annotated[Filter, Arg("Only this task's.", "ID")] = "",
    actor: Annotated[Filter, Arg("Only this agent's or person's.", "NAME")] = "",
    target: Annotated[Filter, Arg("Only those about this file or folder.", "TARGET")] = "",
    since: Annotated[Filter, Arg("From this moment on.", "TIME|POSITION")] = "",
    until: Annotated[Filter, Arg("Up to this moment.", "TIME|POSITION")] = "",
    after: Annotated[Position, Arg("Only later events.", "POSITION")] = 0,
    limit: _Events = 50,
) -> LogAnswer:
    """List the project's events. To follow the log, ask again for those after the answer's head.

    Examples:
      lodemap log show --type signal --since 7d
      lodemap log show --actor claude --target src/ --follow
    """
    request.take_in()
    checkout = request.checkout()
    event_filter = EventFilter(
        types=event_types(type) if type else None,
        tasks=[_task(request, checkout, task).id] if task else None,
        actor=actor,
        path=_path(request, checkout, target) if target else None,
        after=after,
        may_read=(request.caller or OWNER).may,
    )
    head = request.app.log.head(checkout.project)
    end = request.past_end(checkout)
    event_filter = bounded(
        replace(event_filter, until=head.position if end is None else end), since, until, datetime.now(UTC)
    )
    found = list(islice(find_events(request.app.log, checkout.project, event_filter), limit + 1))
    return LogAnswer(True, found[:limit][::-1], len(found) > limit, head)


@operation(command="audit", route="GET /audit", role="reader")
def audit(
    request: Request,
    target: Annotated[Name, Arg(metavar="TARGET|TASK", positional=True)],
    limit: _Events = 200,
) -> AuditAnswer:
    """Tell who read, changed, marked or decided what, and what context the agent had been given.

    It takes a path, or the id of a task, a signal, a document or a decision, or else a symbol.

    Examples:
      lodemap audit src/cart.py
      lodemap audit 3f9a1c
    """
    request.take_in()
    checkout, log = request.checkout(), request.app.log
    every = EventFilter(until=request.past_end(checkout), may_read=(request.caller or OWNER).may)

    def find(event_filter: EventFilter) -> list[EventEntry]:
        return list(islice(find_events(log, checkout.project, event_filter), limit + 1))

    def answer(
        kind: str, subject: str, found: list[EventEntry], around: Sequence[EventEntry] = ()
    ) -> AuditAnswer:
        events = {entry.position: entry for entry in (*around, *found[:limit])}
        return AuditAnswer(kind, subject, [events[at] for at in sorted(events)], len(found) > limit)

    name = target.strip()
    if name and not any(
        (checkout.root / path).exists() for path in path_candidates(checkout.root, request.folder, name[:255])
    ):
        if tasks_of(
            request,
            checkout,
            lambda tasks: len(name) >= SHORTEST_ID and any(key.startswith(name) for key in tasks.by_id()),
        ):
            task = _task(request, checkout, name)
            found = find(replace(every, tasks=[task.id], after=task.position - 1))
            earlier = find(replace(every, types=[ContextGiven.NAME], tasks=[""], until=task.position))
            opening = [each for each in earlier if task.session and each.event["session"] == task.session]
            return answer("task", task.id, found, opening[:1])
        if _ID.fullmatch(name) and (
            found := find(replace(every, types=event_types(_SUBJECT_TYPES), subject=name))
        ):
            return answer("record", found[0].subject, found)
    path = _path(request, checkout, name)
    found = find(replace(every, path=path))
    tasks = {entry.task for entry in found[:limit] if entry.task}
    frames = replace(every, tasks=tasks, types=[TaskStarted.NAME, ContextGiven.NAME, TaskClosed.NAME])
    return answer("path", path, found, list(find_events(log, checkout.project, frames)) if tasks else ())


def _task(request: Request, checkout: Checkout, name: str) -> Task:
    return tasks_of(request, checkout, lambda tasks: named_task(tasks, name))


def _path(request: Request, checkout: Checkout, typed: str) -> str:
    """A symbol or some lines stand for their file. A path that is gone will do, if the log names it."""
    target = parse_target(typed)
    try:
        return request.ask(
            lambda runner, at: place_of(
                runner, view_signals(runner, at), request.paths(at), typed, or_gone=True
            )
        ).path
    except NotFound:
        for path in path_candidates(checkout.root, request.folder, target.path):
            for place in (path, f"{path}/"):
                if next(find_events(request.app.log, checkout.project, EventFilter(path=place)), None):
                    return place
        raise
