"""The routes that a file declares by where it lies, as in Next, Nuxt and SvelteKit."""

import re
from collections.abc import Iterator

from msgspec import Struct

from lodemap.domain.routes import ANY_METHOD, METHODS
from lodemap.projections.links.index import LinkIndex
from lodemap.projections.links.places import join

_SCRIPT = r"\.[cm]?[jt]sx?"
_CONFIGURATIONS = (".js", ".mjs", ".ts", ".mts", ".cjs")
_UNSEEN = re.compile(r"/(?:\([^/]*\)|@[^/]*)(?=/|\Z)|/index\Z")
_METHOD_ENDING = re.compile(rf"\.({'|'.join(METHODS).lower()})\Z")

PREFIXES = {"routes/api.php": "/api"}
"""By a path's end, the prefix that a framework gives all the routes in it."""


class FileRoutes(Struct, frozen=True):
    folder: str
    ending: str
    """A pattern for the end of the path that is no part of the URL."""
    method: str
    """Or "" for each function that is named for one."""
    prefix: str = ""
    configuration: str = ""
    """The stem of a file that must be at the application's root."""


CONVENTIONS = (
    FileRoutes("app", f"/route{_SCRIPT}", ""),
    FileRoutes("app", f"/page{_SCRIPT}", "GET", configuration="next.config"),
    FileRoutes("pages/api", _SCRIPT, ANY_METHOD, "/api"),
    FileRoutes("pages", _SCRIPT, "GET", configuration="next.config"),
    FileRoutes("server/api", _SCRIPT, ANY_METHOD, "/api", "nuxt.config"),
    FileRoutes("server/routes", _SCRIPT, ANY_METHOD, "", "nuxt.config"),
    FileRoutes("pages", r"\.vue", "GET", configuration="nuxt.config"),
    FileRoutes("routes", rf"/\+server{_SCRIPT}", ""),
)
_ENDINGS = {each: re.compile(rf"{each.ending}\Z") for each in CONVENTIONS}


def may_be_route(path: str) -> bool:
    return path.endswith(("js", "ts", "sx", "vue")) and next(_placed(path), None) is not None


def routes_of(index: LinkIndex, path: str) -> Iterator[tuple[str, str, str]]:
    """Each one's method, its path as written, and the name that the file exports its handler under."""
    for convention, root, url in _placed(path):
        roots = {root, root.removesuffix("src").removesuffix("app")}
        stems = (join(each, convention.configuration) for each in roots)
        if convention.configuration and not any(index.first_existing(s, _CONFIGURATIONS) for s in stems):
            continue
        named = _METHOD_ENDING.search(url)
        url = convention.prefix + _UNSEEN.sub("", url[: named.start()] if named else url)
        if convention.method:
            yield named[1].upper() if named else convention.method, url, "default"
        for method in () if convention.method else METHODS:
            if (entry := index.entry(path, method)).kind or entry.bindings:
                yield method, url, method
        return


def _placed(path: str) -> Iterator[tuple[FileRoutes, str, str]]:
    for convention in CONVENTIONS:
        root, found, rest = f"/{path}".partition(f"/{convention.folder}/")
        ending = _ENDINGS[convention].search(f"/{rest}") if found else None
        if ending and "/_" not in f"/{rest}":
            yield convention, root.strip("/"), f"/{rest}"[: ending.start()]
