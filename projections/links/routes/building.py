"""Makes a checkout's table of routes from its files' routing facts."""

import re
from collections.abc import Callable, Iterator

from inflection import underscore
from msgspec.structs import replace

from lodemap.domain.expressions import last_name
from lodemap.domain.files import Role
from lodemap.domain.routes import ANY_METHOD, METHODS, UNKNOWN, Route, as_request, joined, standard_path
from lodemap.projections.links.index import MappedFile
from lodemap.projections.links.interface import Interface
from lodemap.projections.links.lookup import FUNCTIONS
from lodemap.projections.links.places import Destination
from lodemap.projections.links.routes import by_file, matching
from lodemap.projections.links.routes.table import BY_FILE, ResolvedRoute, RouteTable
from lodemap.projections.links.routes.urls import Names, Prefixes, RouterId, constant_key

_ROUTING, _BY_FILE = "routing", "route by file"
_HOOKS = (
    "dispatch __invoke ServeHTTP get_queryset get_object get_context_data form_valid form_invalid"
    " get_success_url get_serializer_class get_permissions perform_create perform_update perform_destroy"
)
"""The methods of a class that its framework calls for a request, besides `get`, `post` and so on."""
_SETTING = re.compile(r"\\?\$\{[^{}]*+\}")
_TOKEN = re.compile(r"(?i)\[(controller|action)\]")
_SERVER_LANGUAGES = ("python", "javascript", "go", "rust", "java", "csharp", "php", "ruby")
_SERVER_FILE = re.compile(r"(?i)controller|handler|resource|server|views?\b|endpoint|rest\b|api(?!/?client)")

_Handlers = tuple[tuple[str, str], ...]


def offers(file: MappedFile, interface: Interface) -> Iterator[str]:
    routing = interface.routing
    if file.role is not Role.VENDORED:
        yield from [_ROUTING] * bool(routing.routes or routing.mounts or routing.prefixes)
        yield from (constant_key(last_name(name)) for name in routing.constants)
    if file.role in (Role.SOURCE, Role.EXAMPLE) and by_file.may_be_route(file.path):
        yield _BY_FILE


def build_table(names: Names) -> RouteTable:
    index = names.index
    index.consulted, index.reader = set(), ""
    paths = index.offering(_ROUTING)
    prefixes = Prefixes(names, paths)
    routes = [each for path in paths for each in _declared(names, prefixes, path)]
    for path in index.offering(_BY_FILE):
        for method, url, name in by_file.routes_of(index, path):
            exported = names.types_of(path).lookup.follow(Destination(path), [name]).place
            routes.append(ResolvedRoute(path, BY_FILE, method, standard_path(url), "", (exported[:2],)))
    served = RouteTable(tuple(each for each in routes if not (each.is_description or each.is_test)))
    routes = [_implemented(names, each, served) if each.is_description else each for each in routes]
    return RouteTable(tuple(routes), frozenset(index.consulted))


def _declared(names: Names, prefixes: Prefixes, path: str) -> Iterator[ResolvedRoute]:
    routing, is_test = names.index.routing(path), names.index.role(path) is Role.TEST
    for number, route in enumerate(routing.routes):
        if (found := _handlers(names, path, route)) is None:
            continue
        own = names.filled(path, route.scope or route.handler, route.path)
        for prefix in prefixes.of(names.router(path, route.router) or RouterId(path, route.scope)):
            written = _TOKEN.sub(_token_of(route), joined(prefix, own) or route.otherwise)
            url = standard_path(re.sub(r"\A(?:/?\{\})+", "", _SETTING.sub(UNKNOWN, written)))
            name = route.name or (
                found[0][0][1].rpartition(".")[2] if found[0] and path.endswith(".py") else ""
            )
            yield ResolvedRoute(
                path, number, route.method, url, name, *found, is_test, routing.is_description
            )


def _token_of(route: Route) -> Callable[[re.Match[str]], str]:
    owner, _, action = route.handler.rpartition(".")
    controller = owner.rpartition(".")[2].removesuffix("Controller")
    return lambda token: controller if token[1].lower() == "controller" else action.removesuffix("Async")


def _handlers(names: Names, path: str, route: Route) -> tuple[_Handlers, _Handlers] | None:
    """Those that answer, and the middleware; None if the route turns out not to exist."""
    index, named = names.index, [[Destination(path, route.handler)]] * bool(route.handler)
    for expression in route.named:
        places = [each for each in names.places(path, route.scope, expression) if each.symbol]
        if not places and expression == route.named[0] and (owner := expression.rpartition(".")[0].rstrip()):
            # An action that a class has from a library, or that Rails makes of a template.
            places = [
                each
                for each in names.places(path, route.scope, owner)
                if index.entry(*each[:2]).kind == "class"
            ]
            if route.bases and not any(_has_base(names, each, route.bases) for each in places):
                return None
        named += filter(None, [[each for each in places if index.entry(*each[:2]).kind]])
    first = [
        each for place in (named[0] if named else ()) for each in _with_hooks(names, place, route.method)
    ]
    return tuple(each[:2] for each in first), tuple(each[:2] for places in named[1:] for each in places)


def _has_base(names: Names, owner: Destination, bases: tuple[str, ...]) -> bool:
    lineage = (owner, *names.types_of(owner.path).lookup.ancestors(owner))
    return any(last_name(base) in bases for each in lineage for base in names.index.entry(*each[:2]).bases)


def _with_hooks(names: Names, place: Destination, method: str) -> list[Destination]:
    if names.index.entry(*place[:2]).kind not in ("class", "struct"):
        return [place]
    verbs = METHODS if method == ANY_METHOD else (method,)
    follow = names.types_of(place.path).lookup.follow
    reached = (follow(place, [name]) for name in (*map(str.lower, verbs), *_HOOKS.split()))
    return [place, *(each.place for each in reached if not each.left)]


def _implemented(names: Names, described: ResolvedRoute, served: RouteTable) -> ResolvedRoute:
    """With the handler of the same route in code; failing that, the one function named for the operation."""
    candidates = served.by_key.get(next(described.index_keys()), ())
    url = as_request(described.url)
    handlers = [
        each for route, _ in matching.by_url(candidates, described.method, url) for each in route.handlers
    ]
    if not handlers and described.name:
        handlers = _functions_named(names, described.name.rpartition(".")[2])
    return replace(described, handlers=tuple(dict.fromkeys(handlers)))


def _functions_named(names: Names, operation: str) -> list[tuple[str, str]]:
    index, found = names.index, []
    for name in dict.fromkeys((operation, operation[0].upper() + operation[1:], underscore(operation))):
        for family in _SERVER_LANGUAGES:
            for path in index.offering(f"{family}.{name}"):
                symbols = (*index.entry(path, f".{name}").methods, name)
                if index.role(path) is Role.SOURCE and _SERVER_FILE.search(path):
                    found += [(path, each) for each in symbols if index.entry(path, each).kind in FUNCTIONS]
    return found if len(found) <= 2 else []
