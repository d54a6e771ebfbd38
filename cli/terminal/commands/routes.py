"""`lodemap routes`."""

from lodemap.cli.app.routes import routes
from lodemap.cli.terminal.declare import wording
from lodemap.projections.routes import ListedRoute, RoutesAnswer

_NAMED_PLACES = 5


@wording(routes)
def _words(answer: RoutesAnswer) -> str:
    if not answer.routes:
        return "No route was found. The manual's page on applications lists the frameworks that are read."
    lines = [_line(each) for each in answer.routes]
    if places := answer.unmatched:
        shown = ", ".join(places[:_NAMED_PLACES]) + " and more" * bool(places[_NAMED_PLACES:])
        lines += "", f"Requests that fit no route ({len(places):,}): {shown}"
    return "\n".join(lines)


def _line(route: ListedRoute) -> str:
    count = len(route.requests)
    handler = route.handler.removeprefix(route.path).removeprefix("#symbol:")
    notes = [f"{route.path}:{route.line}", handler or "handler not found" * (not route.handler)]
    notes += [f"{count:,} request{'s' * (count > 1)}"] * bool(count)
    return f"{route.method:7} {route.url}  ({'; '.join(filter(None, notes))})"
