"""List an application's HTTP routes."""

from typing import Annotated

from lodemap.cli.app.operation import Arg, Filter, operation
from lodemap.cli.app.request import Request
from lodemap.projections.routes import RoutesAnswer, list_routes


@operation(command="routes", route="GET /routes", role="reader")
def routes(
    request: Request,
    words: Annotated[Filter, Arg(metavar="[WORDS]", words=True)] = "",
    tests: Annotated[bool, Arg("Also those that tests declare.")] = False,
) -> RoutesAnswer:
    """List the HTTP routes, each with its handler and how many requests reach it.

    Examples:
      lodemap routes
      lodemap routes put items
    """
    return request.ask(lambda runner, checkout: list_routes(runner, checkout.id, words, tests))
