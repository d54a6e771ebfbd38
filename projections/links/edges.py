"""What resolving a file yields: links between symbols, and their sum for each pair of files."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from lodemap.domain import facts
from lodemap.domain.facts import FORMULA, INCLUDES, LINKS, MENTIONS, READS, REFERS, WRITES

IMPORTS, CALLS, INHERITS, USES = facts.IMPORTS, facts.CALLS, facts.INHERITS, facts.USES
TESTS = "tests"
OVERRIDES, REQUESTS = facts.OVERRIDES, facts.REQUESTS
DATA_KINDS = (READS, WRITES, FORMULA)
NAMING_KINDS = (INCLUDES, LINKS, REFERS, MENTIONS)
"""Those of documents and settings, which name a thing but do not run it."""
KINDS = (IMPORTS, INHERITS, CALLS, USES, REQUESTS, *DATA_KINDS, *NAMING_KINDS, TESTS)


class Link(Struct, frozen=True, array_like=True, gc=False):
    """From a symbol of the file that holds the link to a symbol of `path`. A symbol of "" is the file."""

    source: str
    kind: str
    path: str
    symbol: str
    certain: bool
    """The language's rules lead there; otherwise it is inferred from a name or a variable's type."""
    line: int = 0
    """The first that makes the link, or 0 if no one line does."""
    overloads: int = 0
    """A bit for each overload of `symbol` that is meant, in source order; 0 for any."""
    exact: bool = False
    """The call is to this very method, as one through `super` is, and never to an override."""


class FileEdge(Struct, frozen=True, array_like=True, gc=False):
    source: str
    target: str
    kinds: tuple[str, ...]
    count: int
    """How many links it sums."""
    certain: bool
    """At least one of them is certain."""
    namesake: bool = False
    """The source is a test that is named for the target."""
    line: int = 0
    """The first use, or else the first import; 0 if no one line makes the edge."""


def sum_links(path: str, links: Iterable[Link], namesakes: Iterable[str] = ()) -> tuple[FileEdge, ...]:
    by_target: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        if link.path != path and link.kind != OVERRIDES:
            by_target[link.path].append(link)
    edges = []
    for target, found in by_target.items():
        kinds = tuple(filter({link.kind for link in found}.__contains__, KINDS))
        count = len({(x.source, x.kind, x.symbol) for x in found if x.kind != TESTS}) or 1
        _, line = min(((x.kind == IMPORTS, x.line) for x in found if x.line), default=(False, 0))
        certain = any(x.certain for x in found)
        edges.append(FileEdge(path, target, kinds, count, certain, target in namesakes, line))
    return tuple(sorted(edges, key=strength))


def strength(edge: FileEdge) -> tuple[bool, int, str, str]:
    """A sort key that puts the strongest first. An inferred link weighs half of a certain one."""
    return not edge.namesake, -edge.count * (1 + edge.certain), edge.source, edge.target
