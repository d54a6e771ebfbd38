"""What a newcomer to a project needs first."""

from lodemap.cli.app.context import Budget
from lodemap.cli.app.operation import operation
from lodemap.cli.app.request import Request
from lodemap.projections.context.budget import DEFAULT_BUDGET
from lodemap.projections.overview.answer import Overview, project_overview


@operation(command="overview", route="GET /overview", role="reader")
def overview(request: Request, budget: Budget = DEFAULT_BUDGET) -> Overview:
    """Show how to build, test and run a project, its entry points and its main features.

    The commands come from manifests and CI files. None is run.

    Examples:
      lodemap overview
      lodemap overview --budget 300
    """
    return request.ask(lambda runner, checkout: project_overview(runner, checkout, budget))
