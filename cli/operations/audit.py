"""What the log holds: its events by filter, and the story of a file, a task, a signal or a document."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.arguments import SHORTEST_ID, path_candidates
from lodemap.cli.operations.tasks import named_task, tasks_of
from lodemap.cli.request import Request
from lodemap.cli.signals.desk import SignalView
from lodemap.cli.signals.places import place_of
from lodemap.domain.catalog import EVENTS
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.log import Head
from lodemap.domain.moments import parse_moment
from lodemap.domain.projects import Checkout
from lodemap.domain.targets import parse_target
from lodemap.domain.tasks import ContextGiven, TaskClosed, TaskStarted
from lodemap.domain.tokens import OWNER
from lodemap.projections.log.describe import EventEntry
from lodemap.projections.log.search import EventFilter, find_events
from lodemap.projections.tasks.projection import Task

_ID = re.compile(r"[0-9a-f]{4,32}")
_SUBJECT_TYPES = ("signal", "document", "concept")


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


def show_log(
    request: Request,
    *,
    types: Sequence[str] = (),
    task: str = "",
    actor: str = "",
    target: str = "",
    since: str = "",
    until: str = "",
    after: int = 0,
    limit: int = 50,
) -> LogAnswer:
    """`since` and `until` are times or positions, and include their ends."""
    request.take_in()
    checkout = request.checkout()
    event_filter = EventFilter(
        types=_types(types) if types else None,
        tasks=[_task(request, checkout, task).id] if task else None,
        actor=actor,
        path=_path(request, checkout, target) if target else None,
        after=after,
        may_read=(request.caller or OWNER).may,
    )
    head = request.app.log.head(checkout.project)
    end = request.past_end(checkout)
    event_filter = _bounded(replace(event_filter, until=head.position if end is None else end), since, until)
    found = list(islice(find_events(request.app.log, checkout.project, event_filter), limit + 1))
    return LogAnswer(True, found[:limit][::-1], len(found) > limit, head)


def audit(request: Request, name: str, limit: int = 200) -> AuditAnswer:
    """A path is meant before an id, and an id before a symbol."""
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

    name = name.strip()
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
            found := find(replace(every, types=_types(_SUBJECT_TYPES), subject=name))
        ):
            return answer("record", found[0].subject, found)
    path = _path(request, checkout, name)
    found = find(replace(every, path=path))
    tasks = {entry.task for entry in found[:limit] if entry.task}
    frames = replace(every, tasks=tasks, types=[TaskStarted.NAME, ContextGiven.NAME, TaskClosed.NAME])
    return answer("path", path, found, list(find_events(log, checkout.project, frames)) if tasks else ())


def _bounded(event_filter: EventFilter, since: str, until: str) -> EventFilter:
    now = datetime.now(UTC)
    if since:
        first = parse_moment(since, now)
        event_filter = (
            replace(event_filter, after=max(event_filter.after, first - 1))
            if isinstance(first, int)
            else replace(event_filter, earliest=first)
        )
    if until:
        last = parse_moment(until, now)
        event_filter = (
            replace(event_filter, until=min(last, event_filter.until or 0))
            if isinstance(last, int)
            else replace(event_filter, latest=last)
        )
    return event_filter


def _types(typed: Sequence[str]) -> set[str]:
    """`signal` stands for every `signal.…`."""
    found: set[str] = set()
    for each in typed:
        stem = each.removesuffix("*").removesuffix(".")
        if not (names := {name for name in EVENTS if stem in (name, name.partition(".")[0])}):
            families = ", ".join(sorted({name.partition(".")[0] for name in EVENTS}))
            raise InvalidInput(
                f"There is no type of event {each[:80]!r}.", f"Give a whole name, or one of: {families}."
            )
        found |= names
    return found


def _task(request: Request, checkout: Checkout, name: str) -> Task:
    return tasks_of(request, checkout, lambda tasks: named_task(tasks, name))


def _path(request: Request, checkout: Checkout, typed: str) -> str:
    """A symbol or some lines stand for their file. A path that is gone will do, if the log names it."""
    target = parse_target(typed)
    try:
        return request.ask(
            lambda runner, at: place_of(SignalView(runner, at), request.folder, typed, or_gone=True)
        ).path
    except NotFound:
        for path in path_candidates(checkout.root, request.folder, target.path):
            for place in (path, f"{path}/"):
                if next(find_events(request.app.log, checkout.project, EventFilter(path=place)), None):
                    return place
        raise
