"""Syncing."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.http.route import Filter, Names, Position, route
from lodemap.cli.operations import sync_serving
from lodemap.cli.operations.projects import ProjectsAnswer
from lodemap.cli.request import Request
from lodemap.ingest.sync.wire import MOST_EVENTS, Lane, Page, Receipt, Shared

_Seen = Annotated[str, Meta(max_length=80, pattern="^([0-9]{1,15}:[0-9a-f]{0,64})?$")]


@route("POST", "/project-match", "reader", over="some", reads=True)
def match_project(request: Request, id: Filter = "", name: Filter = "", marks: Names = ()) -> ProjectsAnswer:
    """The project, if the caller may read one, that is the same repository as a home's."""
    return sync_serving.match(request, id, name, marks)


@route("GET", "/sync", "reader")
def pull(request: Request, lane: Lane = "memory", after: Position = 0, seen: _Seen = "") -> Page:
    """A page of the shared events after a position, with their words."""
    return sync_serving.offer(request, lane, after, seen)


@route("POST", "/sync", "writer")
def push(request: Request, events: Annotated[list[Shared], Meta(max_length=MOST_EVENTS)]) -> Receipt:
    """Add a home's shared events under the token's actor. The answer says which were refused, and why."""
    return sync_serving.accept(request, events)
