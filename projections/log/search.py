"""Finds a project's events by type, task, actor, file and time, from the newest back."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.catalog import EVENTS
from lodemap.domain.commits import CommitsRecorded
from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.errors import InvalidInput
from lodemap.domain.events import Event, Recorded
from lodemap.domain.log import LogReader
from lodemap.domain.moments import parse_moment
from lodemap.domain.scans import FilesScanned
from lodemap.projections.log.describe import EventDescriber, EventDescription, EventEntry, task_of

MOST_PATHS = 50
_WINDOW = 5000
_NAMED_COMMITS = 10


class EventFilter(Struct, frozen=True, kw_only=True):
    """An event must pass every field that is set."""

    types: Collection[str] | None = None
    tasks: Collection[str] | None = None
    actor: str = ""
    path: str | None = None
    """A file, or a folder with a `/` at its end. It is followed back through renames."""
    subject: str = ""
    after: int = 0
    until: int | None = None
    earliest: datetime | None = None
    latest: datetime | None = None
    may_read: Callable[[str], bool] = bool
    """Of a project's id. A link to one that the caller may not read never passes."""

    def passes(self, recorded: Recorded) -> bool:
        envelope = recorded.envelope
        return (
            (self.types is None or envelope.event.NAME in self.types)
            and (self.tasks is None or task_of(envelope.event) in self.tasks)
            and (not isinstance(envelope.event, ConceptsLinked) or self.may_read(envelope.event.other))
            and self.actor in ("", envelope.actor)
            and (self.earliest or envelope.time) <= envelope.time <= (self.latest or envelope.time)
        )


def find_events(log: LogReader, project: str, event_filter: EventFilter) -> Iterator[EventEntry]:
    narrator = EventDescriber(log, project)
    places = set() if event_filter.path is None else {event_filter.path}
    names = event_filter.types and (
        {*event_filter.types, FilesScanned.NAME} if places else event_filter.types
    )
    for recorded in _backwards(log, project, names, event_filter):
        event = recorded.event
        if event_filter.passes(recorded):
            told = _about(narrator, event, places) if places else narrator.tell(event)
            if told and told.subject.startswith(event_filter.subject):
                if (more := len(told.paths) - MOST_PATHS) > 0:
                    told = replace(told, paths=told.paths[:MOST_PATHS], more_paths=more)
                yield narrator.entry(recorded, told)
        if places and isinstance(event, FilesScanned):
            places.update([old for old, new in event.read(narrator).renamed if _is_in(new, places)])


def _backwards(
    log: LogReader, project: str, names: Collection[str] | None, event_filter: EventFilter
) -> Iterator[Recorded]:
    end, size = log.head(project).position, 100
    end = end if event_filter.until is None else min(end, event_filter.until)
    while end > event_filter.after:
        start = max(event_filter.after, end - size)
        yield from reversed(list(log.read(after=start, until=end, project=project, names=names)))
        end, size = start, min(2 * size, _WINDOW)


def _about(narrator: EventDescriber, event: Event, places: Collection[str]) -> EventDescription | None:
    """The part of an event that concerns these places, if any does."""
    if isinstance(event, CommitsRecorded):
        commits = [c for c in event.read(narrator) if any(_is_in(path, places) for path in c.files)]
        commits.sort(key=lambda commit: -commit.time)
        lines = [f"{commit.id[:10]} {commit.subject}" for commit in commits[:_NAMED_COMMITS]]
        lines += [f"and {len(commits) - _NAMED_COMMITS:,} more"] * (len(commits) > _NAMED_COMMITS)
        return EventDescription("recorded commits", words="\n".join(lines)) if commits else None
    told = narrator.tell(event)
    paths = tuple(path for path in told.paths if _is_in(path, places))
    return replace(told, paths=paths) if paths else None


def _is_in(path: str, places: Collection[str]) -> bool:
    return path in places or any(p == "./" or (p.endswith("/") and path.startswith(p)) for p in places)


def bounded(event_filter: EventFilter, since: str, until: str, now: datetime) -> EventFilter:
    """`since` and `until` are times or positions, and include their ends."""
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


def event_types(typed: Sequence[str]) -> set[str]:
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
