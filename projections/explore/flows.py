"""Answers "what happens when…?" with the path through an application: from the view to the table."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

from lodemap.domain.explore import Citation
from lodemap.domain.facts import CALLS, OVERRIDES, READS, REQUESTS, USES, WRITES, Symbol
from lodemap.domain.files import Role
from lodemap.domain.routes import ROUTE, segments
from lodemap.domain.shared_names import TABLE
from lodemap.projections.explore.flow_start import routes_meant
from lodemap.projections.explore.symbols import Symbols
from lodemap.projections.links import Links
from lodemap.projections.links.edges import Link
from lodemap.projections.links.lookup import FUNCTIONS
from lodemap.projections.links.routes.table import ResolvedRoute
from lodemap.projections.projection import Sources
from lodemap.projections.text.terms import terms

_VIEWS = (".vue", ".tsx", ".jsx", ".svelte", ".astro", ".html", ".erb", ".razor", ".cshtml", ".component.ts")
_LOOKS_UP = re.compile(r"(?i)(?:\A|\.)(?:get|find|select|read|list|load|check|has|is)[^.]*+\Z")
_DEEPEST = 7
"""An interface's method and its implementation count as one step."""
_MOST_VISITED = 400
_HIGHEST = 3


class _Step(NamedTuple):
    path: str
    symbol: str
    link: Link | None = None
    """The one that leads here."""


def trace_flow(sources: Sources, checkout: str, question: str, most: int) -> list[Citation]:
    """In order; none if no route fits. Of a path that is too long, steps in the middle are left out."""
    tracer = _Tracer(sources, checkout)
    served = [each for each in tracer.links.routes(checkout).routes if not each.is_test]
    served = [each for each in served if not each.is_description] or served
    if not (routes := routes_meant(tracer.symbols, served, question)):
        return []
    before, after = list(tracer.to_route(routes[0])), list(tracer.from_route(routes[0], question))
    route = tracer.cite_route(
        routes, is_requested=bool(before), has_table=any(c.note.startswith(TABLE) for c in after)
    )
    cited = [*before, route, *after]
    while len(cited) > max(most, 1):
        spare = [n for n, each in enumerate(cited) if each.note.startswith(("service", "caller", "mapper"))]
        del cited[spare[-1] if spare else -1]
    return cited


def trace_routes(sources: Sources, checkout: str, routes: list[ResolvedRoute]) -> Iterator[list[Citation]]:
    """Each route's whole path. A note starts with its step's role and a colon."""
    tracer = _Tracer(sources, checkout)
    for route in routes:
        cited = tracer.cite_route([route], is_requested=True, has_table=True)
        yield [*tracer.to_route(route), cited, *tracer.from_route(route, "")]


def _starts_in_view(way: list[_Step]) -> bool:
    """A plain function that sends the request, beside a JSX component, is not yet the view."""
    first = way[0]
    return first.path.endswith(_VIEWS) and bool(
        way[1:] or not (first.path.endswith("sx") and first.symbol[:1].islower())
    )


def _words(name: str) -> set[int]:
    return set(terms(name.replace("_", " ")).tolist())


def _is_fitting(table: _Step, route: ResolvedRoute) -> bool:
    return table.link is not None and table.link.kind == (READS if route.method == "GET" else WRITES)


class _Tracer:
    def __init__(self, sources: Sources, checkout: str) -> None:
        self.symbols = Symbols(sources, checkout)
        self.links, self._checkout = sources.get(Links), checkout
        self._added = self.links.added_symbols(checkout)
        self._handlers = {each for route in self.links.routes(checkout).routes for each in route.handlers}
        self._of_file: dict[str, list[Link]] = {}

    def cite_route(self, routes: list[ResolvedRoute], *, is_requested: bool, has_table: bool) -> Citation:
        route = routes[0]
        others = list(dict.fromkeys(each.symbol for each in routes[1:] if each.symbol != route.symbol))[:2]
        notes = [f"route: {route.symbol}", *([f"{' and '.join(others)} may be meant too"] * bool(others))]
        notes += ["no request to it was found outside tests"] * (not is_requested)
        notes += ["no way from it to a table was found"] * (not has_table)
        line = self._symbol(route.path, route.symbol).start
        return Citation(route.path, line, line, "; ".join(notes), route.symbol)

    def to_route(self, route: ResolvedRoute) -> Iterator[Citation]:
        """The shortest way from a view, or else just the request."""
        ways = first = [[each] for each in self._users(route.path, route.symbol, (REQUESTS,))]
        for _ in range(_HIGHEST):
            if any(map(_starts_in_view, ways)):
                break
            ways = [[user, *way] for way in ways[:20] for user in self._users(*way[0][:2], (CALLS, USES))]
        subject = set(terms(route.url).tolist())
        from_views = filter(_starts_in_view, ways)
        named_for_it = max(
            from_views, key=lambda way: len(subject & {*terms(way[0].path).tolist()}), default=None
        )
        for step in named_for_it or next(iter(first), []):
            assert step.link
            if step.link.kind == REQUESTS:
                yield self._cite(step, "request", f"sends {route.symbol}", step.link)
            else:
                role = "view" if step.path.endswith(_VIEWS) else "caller"
                yield self._cite(step, role, f"calls {step.link.symbol}", step.link)

    def from_route(self, route: ResolvedRoute, question: str) -> Iterator[Citation]:
        way = self._way_down(route, set(terms(question).tolist()))
        for number, (step, following) in enumerate(zip(way, [*way[1:], None], strict=True)):
            link = following and following.link
            if self._symbol(*step[:2]).kind == TABLE:
                yield self._cite(step, TABLE, "")
            elif not following or not link:
                yield self._cite(step, "service" if number else "handler", "")
            elif link.kind == OVERRIDES and number:
                continue  # An interface's method says no more than the call to it.
            elif self._symbol(*following[:2]).kind == TABLE:
                is_model = link.kind == USES
                role = "handler" if not number else "model" if is_model else "query"
                yield self._cite(step, role, f"{'maps' if is_model else link.kind} {link.symbol}", link)
            else:
                role = "mapper" if following.path.endswith(".xml") else "service"
                role = "handler" if not number else "query" if step.path.endswith(".xml") else role
                yield self._cite(step, role, f"{link.kind} {link.symbol}", link)

    def _way_down(self, route: ResolvedRoute, asked: set[int]) -> list[_Step]:
        """To the table that the route is most likely about; with none, to a call that is named like it."""
        verbs = [each for each in route.handlers if each[1].upper().endswith((f".{route.method}", ".POST"))]
        if not (handlers := verbs or route.handlers):
            return []
        subject = set(terms(f"{route.url} {handlers[0][1]}").tolist())
        ways, seen, order = [[_Step(*handlers[0])]], {handlers[0]}, count()
        ended: list[tuple[tuple[float, int], list[_Step]]] = []
        for way in ways:  # It grows as it is read.
            depth = sum(not (step.link and step.link.kind == OVERRIDES) for step in way)
            for step in self._next(way[-1]) if depth < _DEEPEST and len(seen) < _MOST_VISITED else ():
                if self._symbol(*step[:2]).kind == TABLE:
                    ended.append(
                        ((-self._worth([*way, step], route, subject, asked), next(order)), [*way, step])
                    )
                elif step[:2] not in seen:
                    seen.add(step[:2])
                    ways.append([*way, step])
        if self._has_own_table(route):
            # Its own table may be out of reach. One that a check on the way looks at is no stand-in.
            ended = [
                (rank, way)
                for rank, way in ended
                if subject & _words(way[-1].symbol) or _is_fitting(way[-1], route)
            ]
        if ended:
            return min(ended)[1]
        calls = [way for way in ways[1:] if len(way) == 2 and way[1].link and way[1].link.kind == CALLS]
        calls = [way for way in calls if not calls[1:] or subject & _words(way[1].symbol.rpartition(".")[2])]
        return max(calls, key=lambda way: len(subject & _words(way[1].symbol)), default=ways[0])

    def _has_own_table(self, route: ResolvedRoute) -> bool:
        return any(_words(each) in self._tables for each in segments(route.url) if "{" not in each)

    @cached_property
    def _tables(self) -> list[set[int]]:
        """The words of each table's name."""
        rows = self.links.symbols_of_kinds(self._checkout, (TABLE,))
        return [words for name in {each.name for _, each in rows} if (words := _words(name))]

    def _worth(self, way: list[_Step], route: ResolvedRoute, subject: set[int], asked: set[int]) -> float:
        table = _words(way[-1].symbol)
        called = [step.symbol for step in way[1:] if self._symbol(*step[:2]).kind in FUNCTIONS]
        does_work = bool(called) and any(map(_LOOKS_UP.search, called)) == (route.method == "GET")
        return (
            3 * (len(table & subject) + len(table & asked)) / max(len(table), 1)
            + 2 * _is_fitting(way[-1], route)
            + 0.5 * does_work
            - 0.2 * len(way)
        )

    def _next(self, step: _Step) -> Iterator[_Step]:
        own = [each for each in self._links_of(step.path) if each.source == step.symbol and each.symbol]
        is_code = self._symbol(*step[:2]).kind not in ("class", "struct")
        for link in sorted(own, key=lambda each: (each.kind != CALLS, each.line)):
            kind = self._symbol(link.path, link.symbol).kind
            if kind == ROUTE or (link.kind == USES and (link.path, link.symbol) in self._handlers):
                continue  # A redirect or a link to another page: that is another request's flow.
            if link.kind in (CALLS, USES, READS, WRITES) and kind != "column" and (is_code or kind == TABLE):
                yield _Step(link.path, link.symbol, link)
        if "." in step.symbol:
            yield from self._users(step.path, step.symbol, (OVERRIDES,))

    def _users(self, path: str, symbol: str, kinds: tuple[str, ...]) -> list[_Step]:
        files = dict.fromkeys([*(edge.source for edge in self.links.dependents(self._checkout, path)), path])
        found = [
            _Step(each, link.source, link)
            for each in files
            if self.symbols.role(each) is not Role.TEST
            for link in self._links_of(each)
            if link.kind in kinds and (link.path, link.symbol) == (path, symbol) and symbol
        ]
        return sorted(found, key=lambda step: not (step.link and step.link.certain))

    def _links_of(self, path: str) -> list[Link]:
        if path not in self._of_file:
            self._of_file[path] = dict(self.links.links(self._checkout, {path})).get(path, [])
        return self._of_file[path]

    def _symbol(self, path: str, name: str) -> Symbol:
        added = (each for each in self._added.get(path, ()) if each.name == name)
        site = self.symbols.named(path, name) if path in self.symbols.corpus.paths.number else None
        return site.symbol if site else next(added, Symbol("", "", 1, 1))

    def _cite(self, step: _Step, role: str, action: str, link: Link | None = None) -> Citation:
        symbol, line = self._symbol(*step[:2]), link.line if link else 0
        words = [f"{role}:", symbol.name, action, f"at line {line}" * bool(line and symbol.name)]
        words += ["(inferred)"] * bool(link and not link.certain and link.kind == REQUESTS)
        start, end = (symbol.start, symbol.end) if symbol.name else (line or 1, line or 1)
        return Citation(step.path, start, end, " ".join(filter(None, words)), symbol.name or None)
