"""The way from a view to a table, for each of some routes."""

from collections.abc import Sequence

from msgspec import Struct

from lodemap.domain.errors import NotFound
from lodemap.projections.explore.flows import trace_routes
from lodemap.projections.links import Links
from lodemap.projections.projection import Sources


class FlowStep(Struct):
    role: str
    """view, caller, request, route, handler, service, mapper, model, query or table."""
    path: str
    start: int
    end: int
    symbol: str
    inferred: bool
    """It is a request whose URL does not fit the route exactly."""


class RouteFlow(Struct):
    route: str
    steps: list[FlowStep]


class FlowsAnswer(Struct):
    flows: list[RouteFlow]


def flows_of_routes(sources: Sources, checkout: str, names: Sequence[str]) -> FlowsAnswer:
    """Of routes with one name, that in code is meant before that in an OpenAPI file or a test."""
    every = sources.get(Links).routes(checkout).routes
    by_name = {r.symbol: r for r in sorted(every, key=lambda r: (r.is_test, r.is_description))[::-1]}
    if unknown := [name for name in names if name not in by_name]:
        raise NotFound(f"The project has no route {unknown[0][:200]}.", "`lodemap routes` lists them.")
    routes = [by_name[name] for name in dict.fromkeys(names)]
    flows = []
    for route, cited in zip(routes, trace_routes(sources, checkout, routes), strict=True):
        steps = [
            FlowStep(
                c.note.partition(":")[0],
                c.path,
                c.start,
                c.end,
                c.symbol or "",
                c.note.endswith("(inferred)"),
            )
            for c in cited
        ]
        flows.append(RouteFlow(route.symbol, steps))
    return FlowsAnswer(flows)
