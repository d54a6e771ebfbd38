"""A server's side of `sync`."""

from collections.abc import Sequence

from lodemap.cli.keeping.scrub import erasing
from lodemap.cli.operations.projects import ProjectsAnswer, list_projects
from lodemap.cli.request import Request
from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.events import Event
from lodemap.domain.log import Head
from lodemap.domain.tokens import OWNER, Caller
from lodemap.ingest.sync.incoming import take
from lodemap.ingest.sync.outgoing import NAMES, outgoing, pages
from lodemap.ingest.sync.wire import Lane, Page, Receipt, Shared


def match(request: Request, project: str, name: str, marks: Sequence[str]) -> ProjectsAnswer:
    """A name is enough only for a project that was registered by its name alone."""
    projects, readable = request.app.projects, list_projects(request).projects
    known = {each.id: projects.marks(each.id) for each in readable}
    found = [each for each in readable if each.id == project]
    found += [each for mark in marks for each in readable if mark in known[each.id]]
    found += [each for each in readable if each.name == name and not known[each.id]]
    return ProjectsAnswer(found[:1])


def offer(request: Request, lane: Lane, after: int, seen: str) -> Page:
    log, checkout, caller = request.app.log, request.checkout(), request.caller or OWNER
    project, end = checkout.project, request.past_end(checkout)
    head = log.head(project)
    if end is not None and end < head.position:
        last = max((each.position for each in log.read(until=end, project=project)), default=0)
        head = Head(last, log.hash_at(last) or "")
    mark = f"{head.position}:{head.hash}"
    position, _, chained = seen.partition(":")
    if seen and log.hash_at(int(position)) != chained:
        return Page([], 0, True, mark, restarted=True)

    def visible(event: Event) -> Event | None:
        return None if isinstance(event, ConceptsLinked) and not caller.may(event.other) else event

    events = log.read(after=after, until=head.position, project=project, names=NAMES[lane])
    paged = pages(outgoing(log, project, lane, events, visible))
    page, more = next(paged, []), next(paged, None) is not None
    return Page([each for _, each in page], page[-1][0] if more else head.position, more, mark)


def accept(request: Request, events: Sequence[Shared]) -> Receipt:
    project = request.checkout().project
    receipt = receive(request, project, events, request.caller or OWNER)
    head = request.app.log.head(project)
    receipt.head = f"{head.position}:{head.hash}"
    return receipt


def receive(
    request: Request, project: str, events: Sequence[Shared], pusher: Caller | None = None
) -> Receipt:
    """Take a page into this home's log, and scrub the home if it erases anything."""
    if not events:
        return Receipt()
    with erasing(request.app, request.reporter):
        return take(request.app.log, project, events, pusher)
