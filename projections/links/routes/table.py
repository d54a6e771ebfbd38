"""All of a checkout's routes. It has no lines, and is made again only when what it consulted changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from lodemap.domain.routes import segments

BY_FILE = -1


class ResolvedRoute(Struct, frozen=True, array_like=True, gc=False):
    path: str
    """Of the file that declares it."""
    number: int
    """Among that file's routes; or `BY_FILE`, if the file's path declares it."""
    method: str
    url: str
    name: str
    handlers: tuple[tuple[str, str], ...]
    """Paths and symbols: what answers it, the likeliest first."""
    middleware: tuple[tuple[str, str], ...] = ()
    is_test: bool = False
    is_description: bool = False

    @property
    def symbol(self) -> str:
        return f"{self.method} {self.url}"

    def index_keys(self) -> Iterator[str]:
        literal = [each for each in segments(self.url) if "{" not in each]
        yield url_key(literal[-1] if literal else "")
        yield from [name_key(self.name)] * bool(self.name)


class RouteTable(Struct, frozen=True, dict=True):
    routes: tuple[ResolvedRoute, ...] = ()
    consulted: frozenset[int] = frozenset()

    @cached_property
    def by_key(self) -> dict[str, list[ResolvedRoute]]:
        return _grouped((key, route) for route in self.routes for key in route.index_keys())

    @cached_property
    def by_path(self) -> dict[str, list[ResolvedRoute]]:
        return _grouped((route.path, route) for route in self.routes)


def url_key(segment: str) -> str:
    return f"route:{segment}"


def name_key(name: str) -> str:
    return f"route named:{name_words(name)[-1]}"


def name_words(name: str) -> list[str]:
    return re.split("[:._-]", name.lower().lstrip(":."))


def _grouped(pairs: Iterable[tuple[str, ResolvedRoute]]) -> dict[str, list[ResolvedRoute]]:
    groups = defaultdict(list)
    for key, route in pairs:
        groups[key].append(route)
    return dict(groups)
