"""One file's routes as symbols, and the links of those and of its requests."""

import re
from collections.abc import Iterator

from lodemap.domain.facts import CALLS, REQUESTS, USES, FileFacts, Symbol
from lodemap.domain.files import Role
from lodemap.domain.routes import (
    BY_NAME,
    METHODS,
    NAMED,
    NAVIGATED,
    ROUTE,
    SENT,
    Request,
    joined,
    local_path,
    segments,
)
from lodemap.projections.links.index import MappedFile
from lodemap.projections.links.places import Destination, nearest
from lodemap.projections.links.routes import matching
from lodemap.projections.links.routes.table import BY_FILE, ResolvedRoute, RouteTable, name_key, url_key
from lodemap.projections.links.routes.urls import Names

UNMATCHED_REQUESTS = " requests"
"""The name under which `Resolution.unfollowed` has the requests for which there is no route."""

_MOST_URLS = 3
"""A request that fits more different routes than this, equally well, is linked to none."""

_CASES = re.compile(r"(?i)(?:test|spec)[^/]*\Z")

RouteLink = tuple[str, str, Destination, int]
"""The symbol that it starts in, its kind, its end and its line."""


class RouteLinks:
    def __init__(self, names: Names, table: RouteTable, file: MappedFile, facts: FileFacts) -> None:
        self._names = names
        self._table = table
        self._file = file
        self._facts = facts
        self.unmatched: list[int] = []
        """The lines of the requests for which there is no route."""

    def symbols(self) -> list[Symbol]:
        return [Symbol(each.symbol, ROUTE, *self._lines(each)) for each in self._own()]

    def links(self) -> Iterator[RouteLink]:
        for route in self._own():
            line = self._lines(route)[0]
            yield from ((route.symbol, CALLS, Destination(*each), line) for each in route.handlers)
            yield from ((route.symbol, USES, Destination(*each), line) for each in route.middleware)
        for request in self._facts.requests:
            source = self._facts.symbols[request.symbol].name if request.symbol >= 0 else ""
            found = self._routes(request, source)
            kind = USES if request.manner == NAMED else REQUESTS
            for route, certain in found:
                ends = [(route.path, route.symbol)]
                # Else a file that only lists routes would stand between each handler and its callers.
                ends += (
                    each
                    for each in route.handlers
                    if each[0] != route.path
                    and not route.is_description
                    and _answers(each[1], request.method)
                )
                yield from ((source, kind, Destination(*each, "", certain), request.line) for each in ends)

    def _own(self) -> list[ResolvedRoute]:
        return self._table.by_path.get(self._file.path, [])

    def _lines(self, route: ResolvedRoute) -> tuple[int, int]:
        if route.number != BY_FILE:
            return self._facts.route_lines[route.number]
        symbols = self._facts.symbols
        handler = next((each for each in symbols if (route.path, each.name) in route.handlers), None)
        return (
            (handler.start, handler.end) if handler else (1, max((each.end for each in symbols), default=1))
        )

    def _routes(self, request: Request, scope: str) -> list[tuple[ResolvedRoute, bool]]:
        path = self._file.path
        if request.url.startswith(BY_NAME):
            name = request.url[1:]
            named = matching.by_name(self._candidates([name_key(name)])[0], request.method, name)
            return self._nearest([(each, True) for each in named])
        url = local_path(self._names.filled(path, scope, request.url))
        if url and request.client and (base := self._names.client_base(path, request.client)):
            url = local_path(joined(base, url))
        if not url or (not url.replace("{}", "").strip("/") and url != "/"):
            return []
        words = [each.replace("{}", "") for each in segments(url)]
        found = []
        for routes in self._candidates([url_key(each) for each in dict.fromkeys([*words, ""])]):
            own = [each for each in routes if each.path == path]
            fits = [(each, fit) for each, fit in matching.by_url(own, request.method, url) if fit.is_exact]
            fits = fits or matching.by_url(routes, request.method, url)
            fits = [(each, fit) for each, fit in fits if fit.is_exact or request.manner == SENT]
            fits = [
                (each, fit) for each, fit in fits if each.number == BY_FILE or request.manner != NAVIGATED
            ]
            found += self._nearest([(each, fit.is_exact and bool(request.method)) for each, fit in fits])
        self.unmatched += [request.line] * (not found and request.manner == SENT and "/" in url)
        return found

    def _candidates(self, keys: list[str]) -> tuple[list[ResolvedRoute], list[ResolvedRoute]]:
        """Those in code and those in descriptions. Tests' own routes are only for tests beside them."""
        path, routes = self._file.path, list[ResolvedRoute]()
        for key in keys:
            self._names.index.consult(key)
            routes += self._table.by_key.get(key, ())
        if self._file.role is not Role.TEST:
            routes = [each for each in routes if not each.is_test]
        else:
            folder = path.rpartition("/")[0]
            routes = [
                each
                for each in routes
                if not each.is_test
                or each.path == path
                or (each.path.startswith(folder) and not _CASES.search(each.path))
            ]
        return [e for e in routes if not e.is_description], [e for e in routes if e.is_description]

    def _nearest(self, found: list[tuple[ResolvedRoute, bool]]) -> list[tuple[ResolvedRoute, bool]]:
        paths = nearest(list({each.path: None for each, _ in found}), self._file.path)
        found = [(each, certain) for each, certain in found if each.path in paths]
        urls = {(each.path, each.url) for each, _ in found}
        return [(each, certain and len(urls) == 1) for each, certain in found if len(urls) <= _MOST_URLS]


def _answers(handler: str, method: str) -> bool:
    own = handler.rpartition(".")[2].upper()
    return own not in METHODS or method not in METHODS or own == method
