"""Asking about the code."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.http.route import Filter, Limit, Name, Position, Text, route
from lodemap.cli.operations import all_projects, browsing, cypher, search
from lodemap.cli.operations import context as starting
from lodemap.cli.operations import explore as exploring
from lodemap.cli.operations import impact as tracing
from lodemap.cli.operations.budget import DEFAULT_BUDGET, SMALLEST_BUDGET
from lodemap.cli.request import Request
from lodemap.domain.errors import InvalidInput
from lodemap.projections.graph.cypher import CypherAnswer
from lodemap.projections.graph.impact import ImpactAnswer
from lodemap.projections.search import SearchAnswer


@route("GET", "/context", "reader", long=True)
def context(
    request: Request,
    task: Text,
    limit: Limit | None = None,
    budget: Annotated[int, Meta(ge=SMALLEST_BUDGET, le=1_000_000)] = DEFAULT_BUDGET,
) -> starting.ContextAnswer:
    """The files and lines to start a task from."""
    return starting.context(request, task, limit=limit, budget=budget)


@route("GET", "/context", "reader", over="some", long=True)
def context_everywhere(
    request: Request,
    task: Text,
    limit: Limit | None = None,
    budget: Annotated[int, Meta(ge=SMALLEST_BUDGET, le=1_000_000)] = DEFAULT_BUDGET,
) -> all_projects.ContextEverywhere:
    """The same, from every project that the caller may read."""
    return all_projects.context_everywhere(request, task, limit=limit, budget=budget)


@route("GET", "/impact", "reader")
def impact(
    request: Request,
    target: Filter = "",
    diff: bool = False,
    depth: Annotated[int, Meta(ge=1, le=100)] = tracing.DEFAULT_DEPTH,
) -> ImpactAnswer:
    """What depends on a target. With `diff`, on all that differs from the commit `target`, or from HEAD."""
    if not diff:
        return tracing.impact(request, target, depth)
    if not request.checkout().on_disk:
        raise InvalidInput("This server has no folder of the project, so it has no diff.", "Name a target.")
    return tracing.impact_of_diff(request, target or "HEAD", depth)


@route("GET", "/query", "reader")
def query(request: Request, text: Text, limit: Limit = 20) -> SearchAnswer:
    """Definitions, files and lines, by name or by words."""
    return search.search(request, text, limit)


@route("POST", "/cypher", "reader", reads=True)
def run_cypher(request: Request, query: Text, limit: Limit = cypher.DEFAULT_ROWS) -> CypherAnswer:
    """One Cypher statement, which can neither change the graph nor reach a file."""
    return cypher.run_cypher(request, query, limit)


@route("POST", "/explore", "reader", reads=True)
def explore(
    request: Request, question: Text, limit: Annotated[int, Meta(ge=1, le=100)] | None = None
) -> exploring.ExploreAnswer:
    """Citations that answer a question. The map answers, never the server's model or command."""
    return exploring.explore(request, question, provider="map", limit=limit)


@route("GET", "/map", "reader")
def concept_map(request: Request) -> browsing.MapAnswer:
    """The concepts and the edges between them, with their signals and recent changes."""
    return browsing.show_map(request)


@route("GET", "/files", "reader")
def list_files(
    request: Request, concept: Filter = "", under: Filter = "", offset: Position = 0, limit: Limit = 500
) -> browsing.FilesAnswer:
    """The files of a concept, of a folder or of the project, and the links among them."""
    return browsing.list_files(request, concept, under, offset, limit)


@route("GET", "/file", "reader")
def show_file(request: Request, path: Name) -> browsing.FileAnswer:
    """A mapped file's text, symbols and signals, from the log."""
    return browsing.show_file(request, path)
