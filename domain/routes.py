"""What one file says of HTTP routes and requests, and the one way in which a URL's path is spelled.

A *template* is a string as the code builds it. `UNKNOWN` stands for a computed piece, and `constant(name)`
for a name that another file may define. A *path* has `{id}` for a parameter, `{id?}` for an optional one,
and `{*rest}` for all that remains.
"""

import re
from collections.abc import Callable

from msgspec import Struct

ROUTE = "route"
"""The kind of the symbol, such as `PUT /items/{id}`, that stands for a route."""
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
ANY_METHOD = "ANY"
UNKNOWN = "{}"
BY_NAME = "\x03"
"""Starts a template that is a route's name, as in `reverse("orders:list")`."""

SENT, VISITED, NAVIGATED, NAMED = "sent", "visited", "navigated", "named"
"""A browser that visits a page adds no base URL, and a page's own router navigates only to pages that files
declare. A URL that is only named may be a link or a redirect."""
ELSEWHERE = "//example.com"
"""Stands for any address on the internet. Those are never stored, since some hold secrets."""

_CONSTANT = re.compile("\x01([^\x01\x02]*+)\x02")
_ORIGIN = re.compile(r"(?i)(?:(?:https?|wss?|\{\}):)?//(?:[^/@]*+@)?([^/:?#]*+)[^/?#]*+")
_LOCAL_HOST = re.compile(r"(?i)[^.]*|127\.0\.0\.1|0\.0\.0\.0|[\w.-]*\.(?:test|local|localhost)")
_PARAMETER = re.compile(
    r"<(?:(?P<converter>\w++)(?:\([^()]*+\))?:)?(?P<angled>\w++)>"
    r"|(?<![\w}]):(?P<colon>[A-Za-z_]\w*+)(?:\([^()]*+\)|\{[^{}]*+\})?(?P<colon_end>[?*+])?"
    r"|\{(?P<star>\*{1,2})?(?P<braced>[\w-]*+)(?P<rule>[:=<](?:[^{}]|\{[^{}]*+\}){0,200}+)?(?P<braced_end>\?|\.\.\.)?\}"
    r"|\[(?P<twice>\[)?(?P<dots>\.\.\.)?(?P<square>\w++)\]\]?"
    r"|(?<=/)\*{1,2}(?P<splat>\w*+)"
)
_REGEX_GROUP = re.compile(r"\((?:\?P?<(\w++)>|\?:)?(?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)[?+*]?")
_REGEX_RUN = re.compile(r"(?:\[[^\[\]]*+\]|\\[dwS]|\.(?=[*+]))(?:[*+?]|\{[\d,]*+\})?")


class Router(Struct, frozen=True, array_like=True, gc=False):
    """Something that routes are added to, or a client that has a base URL."""

    scope: str = ""
    """A symbol of the file, or "" for the file."""
    expression: str = ""
    """What names it there. Without one, it is the symbol itself."""
    number: int = 0
    """From 1, a parameter of that function. Below 0, one that is made in it and has no name."""


APPLICATION = Router("*")
"""The router above all the controllers of the package that the file is in."""


class Route(Struct, frozen=True, array_like=True, gc=False):
    method: str
    path: str
    """A template, below the router's own path."""
    router: Router
    scope: str = ""
    """The symbol in which `named` is written."""
    handler: str = ""
    """The symbol of this file that it decorates or holds."""
    named: tuple[str, ...] = ()
    """Expressions for its handler, and then for what wraps or precedes that."""
    name: str = ""
    """What code calls it, to make its URL."""
    bases: tuple[str, ...] = ()
    """If any, it exists only where its handler is written, or the class has one of these from a library."""
    otherwise: str = ""
    """Its path, if neither it nor its routers have one."""


class Mount(Struct, frozen=True, array_like=True, gc=False):
    parent: Router
    prefix: str
    child: Router
    replaces: bool = False
    """The child's own prefix no longer counts."""


class Routing(Struct, frozen=True, omit_defaults=True):
    """It has no line numbers, so that most edits leave it equal."""

    routes: tuple[Route, ...] = ()
    mounts: tuple[Mount, ...] = ()
    prefixes: tuple[tuple[Router, str], ...] = ()
    """Routers' own. A router may have several, and then has each route under each."""
    constants: dict[str, str] = {}
    """The templates that may be parts of URLs, by qualified name."""
    is_description: bool = False
    """It describes routes, as an OpenAPI file does, and serves none."""


class Request(Struct, frozen=True, array_like=True, gc=False):
    symbol: int
    """An index into the file's symbols, or -1 for code outside any."""
    line: int
    method: str
    """Where the code does not say, "": then `GET` is meant if there is such a route, and else any."""
    url: str
    """A template."""
    client: Router | None = None
    manner: str = SENT


def constant(name: str) -> str:
    return f"\x01{name}\x02"


def with_constants(template: str, value_of: Callable[[str], str]) -> str:
    return _CONSTANT.sub(lambda found: value_of(found[1]), template) if "\x01" in template else template


def local_path(url: str) -> str | None:
    """A URL without its origin and query; None if it names a host on the internet."""
    if origin := _ORIGIN.match(url):
        if not _LOCAL_HOST.fullmatch(with_constants(origin[1], lambda _: "host")):
            return None
        url = url[origin.end() :] or "/"
    return url.partition("?")[0].partition("#")[0]


def joined(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix


def standard_path(written: str) -> str:
    """From any framework's way of writing parameters."""
    return "/" + _PARAMETER.sub(_parameter, f"/{written}").lstrip("/")


def as_request(written: str) -> str:
    """A route's path, as the template of a request for it."""
    return re.sub(r"\{[^{}]*+\}", UNKNOWN, standard_path(written))


def path_of_regex(pattern: str) -> str:
    pattern = _REGEX_GROUP.sub(lambda group: f"\0{group[1] or '_'}\x04", pattern.replace("\\\\", "\\"))
    pattern = _REGEX_RUN.sub("\0_\x04", pattern.removeprefix("^").removesuffix("$").removesuffix("\\Z"))
    return pattern.replace("\\", "").replace("?", "").replace("\0", "{").replace("\x04", "}")


def segments(path: str) -> list[str]:
    return [each for each in path.lower().split("/") if each]


def _parameter(found: re.Match[str]) -> str:
    name = next(filter(None, found.group("angled", "colon", "braced", "square", "splat")), "")
    takes_the_rest = (
        found["converter"] == "path"
        or found["rule"] in (":path", ":.*", ":.+", ":*")
        or found["colon_end"] in ("*", "+")
        or found["braced_end"] == "..."
        or any(found[mark] is not None for mark in ("star", "dots", "splat"))
    )
    is_optional = "?" in (found["colon_end"], found["braced_end"], (found["rule"] or "")[-1:])
    return f"{{*{name}}}" if takes_the_rest else f"{{{name}{'?' * bool(is_optional or found['twice'])}}}"
