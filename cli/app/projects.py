"""Add, list and remove projects."""

import os
from typing import Annotated

from msgspec import Meta

from lodemap.cli.app.operation import Arg, Filter, Names, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import InvalidInput
from lodemap.domain.paths import storable
from lodemap.domain.projects import CheckoutSummary, Project, ProjectAnswer, ProjectsAnswer, ProjectSummary
from lodemap.domain.tokens import OWNER


@operation(command="project add")
def add_project(request: Request, path: Annotated[Filter, Arg(positional=True)] = "") -> ProjectAnswer:
    """Register the repository around PATH, or a folder without Git.

    A clone, a worktree or a moved folder joins the project that it belongs to.

    Examples:
      lodemap project add ~/code/shop
    """
    projects = request.app.projects
    checkout = projects.locate(request.file(path or request.project or "."), deliberate=True)
    return ProjectAnswer(next(_summary(each) for each in projects.list() if each.id == checkout.project))


@operation(route="POST /projects add_project", role="admin", over="all")
def register_project(
    request: Request,
    name: Annotated[str, Meta(max_length=100, pattern=r"^\w[\w .+@-]*$(?!\n)")],
    id: Annotated[str, Meta(max_length=16, pattern="^[0-9a-f]{16}$")] | None = None,
    marks: Names = (),
) -> ProjectAnswer:
    """Register a project that has no folder here. `id` is the one that it has in other homes."""
    return ProjectAnswer(_summary(request.app.projects.register(name, id or "", marks, request.actor)))


@operation(command="project list", route="GET /projects", role="reader", over="some")
def list_projects(request: Request) -> ProjectsAnswer:
    """List the projects that the caller may read, and their folders.

    Examples:
      lodemap project list
    """
    caller = request.caller or OWNER
    return ProjectsAnswer(
        [_summary(project) for project in request.app.projects.list() if caller.may(project.id)]
    )


@operation(internal=True)
def project_name(request: Request) -> str:
    """The project that other operations would use here. It is registered if it is new."""
    return request.checkout().name


@operation(command="project remove")
def remove_project(
    request: Request, target: Annotated[Filter, Arg(metavar="[PATH|NAME]", positional=True)] = ""
) -> ProjectAnswer:
    """Take a project off the list. Its folders are not touched, and its events stay in the log.

    Examples:
      lodemap project remove shop
    """
    if not (target := target or request.project or ""):
        raise InvalidInput(
            "Name the project to remove, or give its path.", "`lodemap project list` shows them."
        )
    project = request.app.projects.remove(target, request.folder)
    request.app.drop_projections(project.id)
    return ProjectAnswer(_summary(project))


def _summary(project: Project) -> ProjectSummary:
    checkouts = [
        CheckoutSummary(c.id, storable(str(c.root)), os.path.isdir(c.root)) for c in project.checkouts
    ]
    return ProjectSummary(project.id, project.name, checkouts)
