"""The answer of `routes`: each route with its place, its handler and the files that request it."""

from collections import defaultdict

from msgspec import Struct

from lodemap.domain.facts import REQUESTS
from lodemap.domain.targets import symbol_target
from lodemap.projections.links import Links
from lodemap.projections.links.routes.linking import UNMATCHED_REQUESTS
from lodemap.projections.projection import Sources


class ListedRoute(Struct):
    method: str
    url: str
    path: str
    line: int
    handler: str
    """As a target of `impact`, or "" if it was not found."""
    requests: list[str]
    """Each is `path:line`."""
    is_description: bool
    """It is in an OpenAPI file."""


class RoutesAnswer(Struct):
    routes: list[ListedRoute]
    unmatched: list[str]
    """The `path:line` of each request that fits no route."""


def list_routes(sources: Sources, checkout: str, words: str, with_tests: bool) -> RoutesAnswer:
    links = sources.get(Links)
    table = links.routes(checkout)
    wanted = words.lower().split()
    chosen = [
        route
        for route in table.routes
        if (with_tests or not route.is_test)
        and all(w in f"{route.symbol} {route.path}".lower() for w in wanted)
    ]
    edges = (edge for path in {each.path for each in chosen} for edge in links.dependents(checkout, path))
    asking = {edge.source for edge in edges if REQUESTS in edge.kinds} | {each.path for each in chosen}
    requests: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, found in sorted(links.links(checkout, asking)):
        for link in (each for each in found if each.kind == REQUESTS):
            requests[link.path, link.symbol].append(f"{path}:{link.line}")
    lines = {
        (p, each.name): each.start for p, added in links.added_symbols(checkout).items() for each in added
    }
    listed = {
        (route.is_description, route.url, route.method, route.path): ListedRoute(
            route.method,
            route.url,
            route.path,
            lines.get((route.path, route.symbol), 0),
            next((symbol_target(*each) if each[1] else each[0] for each in route.handlers), ""),
            requests[route.path, route.symbol],
            route.is_description,
        )
        for route in reversed(chosen)
    }
    unmatched = links.unfollowed(checkout, UNMATCHED_REQUESTS) if table.routes and not wanted else {}
    places = [f"{path}:{line}" for path in sorted(unmatched) for line in unmatched[path]]
    return RoutesAnswer([listed[key] for key in sorted(listed)], places)
