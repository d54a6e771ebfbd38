"""Projects."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.http.route import Names, route
from lodemap.cli.operations import projects
from lodemap.cli.operations import scan as scanning
from lodemap.cli.operations import status as state
from lodemap.cli.request import Request

_ProjectName = Annotated[str, Meta(max_length=100, pattern=r"^\w[\w .+@-]*$(?!\n)")]
_ProjectId = Annotated[str, Meta(max_length=16, pattern="^[0-9a-f]{16}$")]


@route("GET", "/projects", "reader", over="some")
def list_projects(request: Request) -> projects.ProjectsAnswer:
    """The projects that the caller may read."""
    return projects.list_projects(request)


@route("POST", "/projects", "admin", over="all")
def add_project(
    request: Request, name: _ProjectName, id: _ProjectId | None = None, marks: Names = ()
) -> projects.ProjectAnswer:
    """Register a project that has no folder on the server. `id` is the one that it has in other homes."""
    return projects.register_project(request, name, id or "", marks)


@route("GET", "/status", "reader")
def status(request: Request) -> state.StatusAnswer:
    """What is mapped, each projection's lag, and the head of the chain."""
    return state.status(request)


@route("POST", "/scan", "reader")
def scan(request: Request) -> scanning.ScanAnswer:
    """Take in what changed in the server's folder of the project, as every other route does too."""
    return scanning.scan(request)
