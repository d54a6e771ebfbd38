"""List an application's HTTP routes."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.app.operation import Arg, Filter, Name, operation
from lodemap.cli.app.request import Request
from lodemap.projections.browsing.flows import FlowsAnswer, flows_of_routes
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


@operation(route="GET /flows", role="reader", internal=True)
def flows(request: Request, route: Annotated[tuple[Name, ...], Meta(max_length=50)] = ()) -> FlowsAnswer:
    """Follow routes, such as `POST /orders`, from a view to a table."""
    return request.ask(lambda runner, checkout: flows_of_routes(runner, checkout.id, route))
