"""`lodemap project`."""

from lodemap.cli.app.projects import add_project, list_projects, remove_project
from lodemap.cli.terminal.declare import wording
from lodemap.domain.projects import ProjectsAnswer


@wording(list_projects, lists="projects")
def _listed(answer: ProjectsAnswer) -> str:
    width = max((len(project.name) for project in answer.projects), default=0)
    lines = []
    for project in answer.projects:
        places = [each.path if each.present else f"{each.path} (gone)" for each in project.checkouts]
        for number, place in enumerate(places or ["(no folder)"]):
            lines.append(f"{'' if number else project.name:<{width}}  {place}")
    return "\n".join(lines) or "No projects yet. Run `lodemap init` in one."


wording(add_project)(lambda added: _listed(ProjectsAnswer([added.project])))
wording(remove_project)(
    lambda removed: f"Removed {removed.project.name}. Adding it again brings its memory back."
)
