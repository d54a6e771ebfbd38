"""Add, list and remove projects."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from lodemap.cli.request import Request
from lodemap.domain.paths import storable
from lodemap.domain.projects import Project
from lodemap.domain.tokens import OWNER


class CheckoutSummary(Struct):
    id: str
    path: str
    present: bool


class ProjectSummary(Struct):
    id: str
    name: str
    checkouts: list[CheckoutSummary]


class ProjectAnswer(Struct):
    project: ProjectSummary


class ProjectsAnswer(Struct):
    projects: list[ProjectSummary]


def add_project(request: Request, path: str = ".") -> ProjectAnswer:
    """Register the repository around a path, or the folder itself. Its first query scans it."""
    projects = request.app.projects
    checkout = projects.locate(request.folder / Path(os.path.expanduser(path)), deliberate=True)
    return ProjectAnswer(next(_summary(each) for each in projects.list() if each.id == checkout.project))


def register_project(
    request: Request, name: str, project: str = "", marks: Sequence[str] = ()
) -> ProjectAnswer:
    """One that has no folder on this machine."""
    return ProjectAnswer(_summary(request.app.projects.register(name, project, marks, request.actor)))


def list_projects(request: Request) -> ProjectsAnswer:
    caller = request.caller or OWNER
    return ProjectsAnswer(
        [_summary(project) for project in request.app.projects.list() if caller.may(project.id)]
    )


def remove_project(request: Request, name_or_path: str) -> ProjectAnswer:
    """Take a project off the list and drop its projections. Its folders and its events stay."""
    project = request.app.projects.remove(name_or_path, request.folder)
    request.app.drop_projections(project.id)
    return ProjectAnswer(_summary(project))


def _summary(project: Project) -> ProjectSummary:
    checkouts = [
        CheckoutSummary(c.id, storable(str(c.root)), os.path.isdir(c.root)) for c in project.checkouts
    ]
    return ProjectSummary(project.id, project.name, checkouts)
