"""`lodemap project add|list|remove`."""

import click

from lodemap.cli.call import Call, limit_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations.projects import ProjectsAnswer, add_project, list_projects, remove_project


@click.group("project", cls=Family)
def project_command() -> None:
    """Add, list and remove projects."""


@project_command.command("add")
@click.argument("path", required=False)
@with_call
def add_command(call: Call, path: str | None) -> None:
    """Register the repository around PATH, or a folder without Git.

    A clone, a worktree or a moved folder joins the project that it belongs to.

    \b
    Examples:
      lodemap project add ~/code/shop
    """
    answer = add_project(call.request, path or call.project or ".")
    call.show(answer, lambda added: _listed(ProjectsAnswer([added.project])))


@project_command.command("list")
@limit_option
@with_call
def list_command(call: Call, limit: int | None) -> None:
    """List the projects and their folders.

    \b
    Examples:
      lodemap project list
    """
    answer = list_projects(call.request)
    answer.projects = call.first(answer.projects, limit)
    call.show(answer, _listed)


@project_command.command("remove")
@click.argument("target", metavar="PATH|NAME", required=False)
@with_call
def remove_command(call: Call, target: str | None) -> None:
    """Take a project off the list. Its folders are not touched, and its events stay in the log.

    \b
    Examples:
      lodemap project remove shop
    """
    target = target or call.project
    if not target:
        raise click.UsageError("Name the project to remove, or give its path.")
    call.show(
        remove_project(call.request, target),
        lambda removed: f"Removed {removed.project.name}. Adding it again brings its memory back.",
    )


def _listed(answer: ProjectsAnswer) -> str:
    width = max((len(project.name) for project in answer.projects), default=0)
    lines = []
    for project in answer.projects:
        places = [each.path if each.present else f"{each.path} (gone)" for each in project.checkouts]
        for number, place in enumerate(places or ["(no folder)"]):
            lines.append(f"{'' if number else project.name:<{width}}  {place}")
    return "\n".join(lines) or "No projects yet. Run `lodemap init` in one."


@project_command.command("which", hidden=True)
@with_call
def which_command(call: Call) -> None:
    """Name the project that other commands would use here."""
    call.show({"name": call.request.checkout().name}, lambda answer: answer["name"])
