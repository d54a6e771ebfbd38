"""Fills in what other files add to a URL: the values of constants, and the prefixes of routers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lodemap.domain.expressions import PATH, is_name, last_name
from lodemap.domain.facts import EVERYTHING
from lodemap.domain.files import Role
from lodemap.domain.routes import APPLICATION, UNKNOWN, Router, joined, with_constants
from lodemap.projections.links.declared import Site
from lodemap.projections.links.index import LinkIndex
from lodemap.projections.links.inference import has_several_words
from lodemap.projections.links.interface import Binding
from lodemap.projections.links.places import Destination, folder_of, join, nearest, upwards
from lodemap.projections.links.routes.by_file import PREFIXES
from lodemap.projections.links.types import Types
from lodemap.projections.links.values import alternatives

_MOST_PREFIXES = 12
_DEEPEST = 24


class RouterId(NamedTuple):
    path: str
    symbol: str = ""
    number: int = 0


class Names:
    """What the expressions in routing facts lead to."""

    def __init__(self, index: LinkIndex, types_of: Callable[[str], Types]) -> None:
        self.index = index
        self.types_of = types_of

    def places(self, path: str, scope: str, expression: str) -> list[Destination]:
        types = self.types_of(path)
        if expression[0] == PATH:
            module = types.lookup.imported(path, Binding(expression[1:], "", "", ""))[-1]
            if module.place.path and not module.left:
                return [module.place]
        package = self.index.entry(path, scope).package or self.index.entry(path, EVERYTHING).package
        site = Site(path, scope, package)
        found = types.reference(site, expression) or types.reference(site, expression, called=True)
        return [each.place for each in alternatives(found) if each.place.path and not each.is_object]

    def filled(self, path: str, scope: str, template: str, depth: int = 0) -> str:
        return with_constants(template, lambda name: self._constant(path, scope, name, depth + 1))

    def router(self, path: str, router: Router) -> RouterId | None:
        if router == APPLICATION:
            manifests = (join(each, "package.json") for each in upwards(folder_of(path)))
            return RouterId(next(filter(self.index.exists, manifests), ""), APPLICATION.scope)
        if not router.expression:
            return RouterId(path, router.scope, router.number)
        # `router.urls` and `router.routes()` stand for the router.
        shorter = router.expression.rpartition(".")[0].rstrip() if not router.number else ""
        for expression in filter(None, (router.expression, shorter)):
            if places := self.places(path, router.scope, expression):
                return RouterId(places[0].path, places[0].symbol, router.number)
        if router.expression.startswith("self."):
            return RouterId(path, router.scope.partition(".")[0] + router.expression.removeprefix("self"))
        return None

    def client_base(self, path: str, client: Router) -> str:
        found = self.router(path, client)
        for router, prefix in self.index.routing(found.path).prefixes if found else ():
            if found and self.router(found.path, router) == found:
                return self.filled(found.path, router.scope, prefix)
        return ""

    def _constant(self, path: str, scope: str, name: str, depth: int) -> str:
        last = last_name(name)
        if depth > _DEEPEST // 4 or not self.index.is_offered(constant_key(last)):
            return UNKNOWN
        head, _, rest = name.partition(".")
        wanted = [each[:2] for each in self.places(path, scope, name)]
        if is_name(name) and rest:
            wanted += (
                (each.path, f"{each.symbol}.{rest}".lstrip(".")) for each in self.places(path, scope, head)
            )
        owner = scope.partition(".")[0]
        wanted += (path, name), (path, f"{owner}.{last}")
        for holder, symbol in wanted:
            if (value := self.index.routing(holder).constants.get(symbol)) is not None:
                return self.filled(holder, symbol.rpartition(".")[0], value, depth)
        if not (rest and (has_several_words(last) or "_" in last)) or name.startswith(
            ("process.", "import.")
        ):
            return UNKNOWN
        # A setting is often reached through an object whose type is unknown.
        holders = (p for p in self.index.offering(constant_key(last)) if self.index.role(p) is not Role.TEST)
        values = {
            self.filled(holder, "", value, depth)
            for holder in nearest(list(holders), path)
            for symbol, value in self.index.routing(holder).constants.items()
            if last_name(symbol) == last
        }
        return values.pop() if len(values) == 1 else UNKNOWN


class Prefixes:
    """Good for one state of one checkout."""

    def __init__(self, names: Names, paths: list[str]) -> None:
        self._names = names
        self._own: dict[RouterId, list[str]] = defaultdict(list)
        self._mounts: dict[RouterId, list[tuple[RouterId, str, bool]]] = defaultdict(list)
        self._found: dict[RouterId, list[str]] = {}
        for path in paths:
            routing, is_test = names.index.routing(path), names.index.role(path) is Role.TEST
            for router, prefix in routing.prefixes:
                if (found := names.router(path, router)) and not (is_test and found.path != path):
                    self._own[found].append(names.filled(path, router.scope, prefix))
            for mount in routing.mounts:
                child = names.router(path, mount.child)
                # Where a test mounts the application's routers says nothing of the application.
                if child and not (is_test and child.path != path):
                    parent = names.router(path, mount.parent) or RouterId(path, mount.parent.scope)
                    prefix = names.filled(path, mount.child.scope or mount.parent.scope, mount.prefix)
                    for each in (child, *self._bases(child)):
                        self._mounts[each].append((parent, prefix, mount.replaces))

    def of(self, router: RouterId, depth: int = 0) -> list[str]:
        if router not in self._found:
            self._found[router] = []  # A cycle adds nothing.
            found = list(dict.fromkeys(self._through_mounts(router, depth))) if depth < _DEEPEST else []
            self._found[router] = found[:_MOST_PREFIXES] or self._own.get(router) or [""]
        return self._found[router]

    def _through_mounts(self, router: RouterId, depth: int) -> Iterator[str]:
        inherited = (self._own[each] for each in (router, *self._bases(router)) if each in self._own)
        own = next(inherited, [""])
        mounts = self._mounts.get(router) or [(outer, "", False) for outer in _around(router)]
        for parent, prefix, replaces in mounts:
            for start in self.of(parent, depth + 1):
                yield from (joined(joined(start, prefix), "" if replaces else each) for each in own)
        if not mounts:
            yield from (prefix for end, prefix in PREFIXES.items() if f"/{router.path}".endswith(f"/{end}"))

    def _bases(self, router: RouterId) -> list[RouterId]:
        index = self._names.index
        if router.number or not index.exists(router.path) or not index.entry(*router[:2]).bases:
            return []
        ancestors = self._names.types_of(router.path).lookup.ancestors(Destination(*router[:2]))
        return [RouterId(*each[:2]) for each in ancestors]


def constant_key(name: str) -> str:
    return f"url constant:{name}"


def _around(router: RouterId) -> list[RouterId]:
    """One that is mounted nowhere is wherever the function, class or file that holds it is."""
    if router.number:
        return [router._replace(number=0)]
    return [RouterId(router.path, router.symbol.rpartition(".")[0])] if router.symbol else []
