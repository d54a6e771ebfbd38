"""Reads one parsed file's routes, mounts and requests."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from lodemap.domain.routes import BY_NAME, METHODS, NAMED, SENT, VISITED, Request, Routing
from lodemap.ingest.extractors.definitions import Definition, Definitions
from lodemap.ingest.extractors.expressions import ExpressionReader
from lodemap.ingest.extractors.parts import MOST_POINTERS
from lodemap.ingest.extractors.routes import rails
from lodemap.ingest.extractors.routes.calls import Call, call_around, call_named, call_of
from lodemap.ingest.extractors.routes.declared import RouteReader
from lodemap.ingest.extractors.routes.requests import Found, RequestReader, may_request
from lodemap.ingest.extractors.routes.routers import Routers, rules_by_name
from lodemap.ingest.extractors.routes.templates import URL_MAKERS, TemplateReader
from lodemap.ingest.extractors.variables import Variables

if TYPE_CHECKING:
    from tree_sitter import Node

_RAILS_HELPER = re.compile(rb"_(?:path|url)\b")


class ParsedFile(Struct):
    grammar: str
    source: bytes
    root: "Node"
    definitions: Definitions
    variables: Variables
    expressions: ExpressionReader
    calls: Sequence[tuple[str, "Node"]]
    """Each call's last name, and the node of what is called."""
    annotations: Sequence["Node"]


class FileRoutes(Struct):
    routing: Routing | None
    lines: tuple[tuple[int, int], ...]
    requests: tuple[Request, ...]
    inline: dict["Node", str]
    """The handlers that have no name, each with its method and path."""


def read_routes(file: ParsedFile, line_at: Callable[[int], int]) -> FileRoutes:
    templates = TemplateReader(file.expressions, file.variables)
    routers = Routers(file.grammar, file.source, file.definitions, file.expressions, templates)
    declared = RouteReader(routers, file.definitions, file.expressions, templates)
    requests = RequestReader(routers, file.definitions, templates)
    requests.read_strings(file.root, file.source)
    rules = rules_by_name(file.grammar)
    named = (call_named(node) for name, node in file.calls if name in rules or may_request(name))
    marks = (call_of(node, is_annotation=True) for node in file.annotations)
    calls = _once([*named, *marks, *requests.calls])
    annotations: dict[Definition, list[Call]] = defaultdict(list)
    for call in calls:
        if call.is_annotation:
            annotations[file.definitions.at(call.node.start_byte)].append(call)
    others = [call for call in calls if not declared.read(call, annotations, requests.objects)]
    if routers.may_be_passed:
        for call in _once(call_named(node) for _, node in file.calls):
            if not routers.rule(call):
                declared.read_passing(call)
    for framework in routers.frameworks() if declared.routes or b"Controller" in file.source else ():
        declared.read_implicit(framework, file.source)
    routes = declared.routes
    if file.grammar == "ruby" and rails.SIGN.search(file.source):
        routes, others = dict(rails.RailsReader(templates).read(file.root)), []
    found: list[Found] = [(call.node, method, url, None) for call, method, url in declared.requested]
    found += _requests(file, requests, others)
    made = [
        Request(
            file.definitions.at(node.start_byte).index,
            line_at(node.start_byte) + 1,
            method,
            url,
            client,
            _manner(node, method, url),
        )
        for node, method, url, client in found
    ]
    call_of.cache_clear()
    kept = dict(list(routes.items())[:MOST_POINTERS])
    mounts = tuple(routers.mounts)[:MOST_POINTERS]
    routing = Routing(tuple(kept), mounts, tuple(routers.prefixes), requests.constants)
    return FileRoutes(
        routing if routing != Routing() else None,
        tuple((line_at(start) + 1, line_at(end - 1) + 1) for start, end in kept.values()),
        tuple({(each.symbol, each.method, each.url): each for each in reversed(made)}.values())[::-1][
            :MOST_POINTERS
        ],
        declared.inline,
    )


def _requests(file: ParsedFile, reader: RequestReader, calls: list[Call]) -> list[Found]:
    # A route's name that stands within a request is read as part of that.
    ordered = sorted(calls, key=lambda call: call.name in URL_MAKERS)
    found = [each for call in ordered for each in reader.of_call(call)]
    unread = {call.node.byte_range for call in calls} - {each[0].byte_range for each in found}
    for node in dict.fromkeys(reader.objects):
        if (call := call_around(node)) is None or call.node.byte_range in unread:
            found += reader.of_object(node)
    for helper in _RAILS_HELPER.finditer(file.source) if file.grammar == "ruby" else ():
        name = file.root.named_descendant_for_byte_range(helper.start(), helper.end())
        if (
            name
            and name.type == "identifier"
            and not file.variables.find(text := (name.text or b"").decode(), name.start_byte)
        ):
            own = call_named(name)
            around = call_around(own.node if own and own.callee == name else name)
            method = around.name.upper() if around else ""
            found.append((name, method if method in METHODS else "", BY_NAME + text.rpartition("_")[0], None))
    return found


def _manner(node: "Node", method: str, url: str) -> str:
    name = call.name if (call := call_of(node)) else ""
    if name in ("goto", "visit"):
        return VISITED
    return NAMED if url.startswith(BY_NAME) and not method and (not name or name in URL_MAKERS) else SENT


def _once(calls: Iterable[Call | None]) -> list[Call]:
    """Inner ones before those chained after them."""
    by_span = {call.node.byte_range: call for call in calls if call}
    return [by_span[span] for span in sorted(by_span)]
