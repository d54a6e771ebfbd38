"""Reads the routes that an OpenAPI or Swagger file describes."""

import re

from msgspec import structs

from lodemap.domain.facts import FileFacts
from lodemap.domain.routes import METHODS, Route, Router, Routing, joined
from lodemap.ingest.extractors.key_trees import Key
from lodemap.ingest.extractors.parts import MOST_POINTERS

SIGN = re.compile(r"""\b(?:openapi|swagger)["']? ?: *+["']?\d""")


def with_routes(facts: FileFacts, top: list[Key]) -> FileFacts:
    keys = {key.name: key for key in top}
    if "paths" not in keys or keys.keys().isdisjoint(("openapi", "swagger")):
        return facts
    servers = keys["servers"].children[:1] if "servers" in keys else []
    address = _value(top, "basePath") or "".join(_value(each.children, "url") for each in servers)
    base = re.sub(r"\A(?:[\w{}]++:)?//[^/]*+|\A\{\w++\}", "", address)
    operations = [
        (joined(base, path.name or ""), key)
        for path in keys["paths"].children
        for key in path.children
        if (key.name or "").upper() in METHODS
    ][:MOST_POINTERS]
    routes = (
        Route((key.name or "").upper(), url, Router(), name=_value(key.children, "operationId"))
        for url, key in operations
    )
    return structs.replace(
        facts,
        routing=Routing(tuple(routes), is_description=True),
        route_lines=tuple((key.line, _last_line(key)) for _, key in operations),
    )


def _value(keys: list[Key], name: str) -> str:
    return next((key.value for key in keys if key.name == name), "")


def _last_line(key: Key) -> int:
    while key.children:
        key = key.children[-1]
    return key.line
