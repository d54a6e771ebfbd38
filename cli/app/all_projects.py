"""Asks each project that the caller may read."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from lodemap.cli.app.request import Request, served_checkout
from lodemap.domain.errors import NotFound
from lodemap.domain.projects import Project
from lodemap.domain.tokens import OWNER
from lodemap.ingest.git import Git

T = TypeVar("T")


def project_requests(request: Request) -> dict[str, Request]:
    """By the project's name. The repository that the user is in counts, even on its first use."""
    if not request.caller and any(map(Git.of, (request.folder, *request.folder.parents))):
        request.app.hooked_checkout(str(request.folder))
    return {project.name: turned_to(request, project) for project in readable(request)}


def ask_each(places: dict[str, Request], ask: Callable[[str], T]) -> dict[str, T]:
    """A project that cannot answer, as one that did not exist at `as_of`, is left out with a notice."""
    answers = {}
    for name, request in places.items():
        try:
            answers[name] = ask(name)
        except NotFound as error:
            request.reporter.notice(f"{name} is left out: {error.message}")
    return answers


def readable(request: Request) -> list[Project]:
    return [each for each in request.app.projects.list() if (request.caller or OWNER).may(each.id)]


def turned_to(request: Request, project: Project) -> Request:
    """The same caller, asking about another project, in the checkout that they are in if there is one."""
    around = [each for each in project.checkouts if request.folder.is_relative_to(each.root)]
    wanted = around[-1].id if around and not request.caller else None
    runner = request.app.runner(project.id, request.reporter)
    served = served_checkout(request.app.projects, project, runner, wanted)
    return replace(request, project=project.id, served=served, folder=served.root)
