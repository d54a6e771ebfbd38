"""The routes that a branch adds, removes or edits, and the requests that it leaves with no route."""

from collections.abc import Iterator

from lodemap.domain.findings import Finding
from lodemap.domain.routes import ROUTE, as_request
from lodemap.projections.changes.branch import Branch
from lodemap.projections.changes.symbols import ChangedSymbol
from lodemap.projections.links.edges import REQUESTS, USES
from lodemap.projections.links.former import FormerLinks
from lodemap.projections.links.routes.table import BY_FILE, ResolvedRoute


def changed_routes(branch: Branch) -> list[ChangedSymbol]:
    """A new prefix in one file removes and adds the routes of others."""
    checkout, edited = branch.checkout.id, {(each.path, each.name) for each in branch.symbols}
    new = [path for path, file in branch.diff.files.items() if not file.old]
    before = {
        each.symbol: each
        for each in FormerLinks(branch.links, checkout, branch.diff.former_facts(), new).routes.routes
    }
    now = branch.links.routes(checkout).routes
    nodes = {
        (p, each.name): each for p, added in branch.links.added_symbols(checkout).items() for each in added
    }
    found = []
    for route in (each for each in now if not each.is_test and (each.path, each.symbol) in nodes):
        node = nodes[route.path, route.symbol]
        if route.symbol not in before:
            found.append(ChangedSymbol(route.path, route.symbol, ROUTE, "added", node.start))
        elif not edited.isdisjoint(route.handlers) or branch.is_edited(route.path, node.start, node.end):
            found.append(ChangedSymbol(route.path, route.symbol, ROUTE, "modified", node.start))
    for symbol in before.keys() - {each.symbol for each in now}:
        if not (route := before[symbol]).is_test:
            found.append(ChangedSymbol(route.path, symbol, ROUTE, "removed", _former_line(branch, route)))
    return list(dict.fromkeys(found))


def stale_requests(branch: Branch, routes: list[ChangedSymbol]) -> Iterator[Finding]:
    """A request is not among them if only the name of a parameter changed."""
    lost = [(path, link) for path, link in branch.lost_links if link.kind in (REQUESTS, USES)]
    present = branch.links.links(branch.checkout.id, {path for path, _ in lost})
    answered = {
        (path, link.line, _shape(link.symbol))
        for path, links in present
        for link in links
        if link.kind in (REQUESTS, USES)
    }
    for route in (each for each in routes if each.change == "removed"):
        stale = [
            (p, link)
            for p, link in lost
            if link.symbol == route.name and (p, link.line, _shape(route.name)) not in answered
        ]
        if stale:
            yield Finding(
                "high" if any(link.certain for _, link in stale) else "medium",
                "removed",
                route.path,
                route.line,
                f"{route.name} is gone, but is still requested in:",
                route.name,
                sorted({f"{path}:{link.line}" + " (inferred)" * (not link.certain) for path, link in stale}),
            )


def _shape(route: str) -> str:
    return as_request(route.partition(" ")[2]).rstrip("/")


def _former_line(branch: Branch, route: ResolvedRoute) -> int:
    if route.number == BY_FILE:
        return 1
    file = branch.diff.files.get(route.path)
    version = file.old if file and file.old else branch.version(route.path)
    return version.facts.route_lines[route.number][0]
