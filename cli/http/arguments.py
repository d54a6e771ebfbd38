"""Reads a route's arguments from a request's path, query and body."""

import json
from typing import Any, get_origin

import msgspec
from starlette.requests import Request

from lodemap.cli.app.operation import plain_type
from lodemap.cli.calls.routes import Route
from lodemap.cli.http.security import RequestRefused, too_large
from lodemap.domain.arguments import LARGEST_BODY

_DEEPEST = 50


async def arguments_of(route: Route, request: Request) -> dict[str, Any]:
    """Those of the body, the query and the path, each of which must be in its own place."""
    given = await _body(request) if route.method in ("POST", "PATCH") else {}
    misplaced = [name for name in given if route.place_of(name) != "body"]
    lists = {
        field.name
        for field in msgspec.structs.fields(route.arguments)
        if get_origin(plain_type(field.type)) is tuple
    }
    for name in request.query_params:
        values = request.query_params.getlist(name)
        if values[1:] and name not in lists:
            raise RequestRefused(400, f"{name[:50]} is given more than once.", "Give it once.")
        misplaced += [name] * (route.place_of(name) != "query")
        given[name] = values if name in lists else values[0]
    if misplaced:
        name = misplaced[0]
        raise RequestRefused(
            400, f"{name[:50]} is in the wrong place.", f"Give it in the {route.place_of(name)}."
        )
    return given | request.path_params


async def _body(request: Request) -> dict[str, Any]:
    content = bytearray()
    async for part in request.stream():
        content += part
        if len(content) > LARGEST_BODY:
            raise too_large()
    try:
        text = content.decode(json.detect_encoding(content))
        body = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RequestRefused(400, f"The body is not a JSON object: {error}.", "Send one, in UTF-8.") from None
    level: list[Any] = [body]
    for _ in range(_DEEPEST):
        level = [
            x
            for each in level
            for x in (each.values() if isinstance(each, dict) else each)
            if isinstance(x, dict | list)
        ]
    if level:
        raise RequestRefused(400, f"The body is nested more than {_DEEPEST} deep.", "No route takes that.")
    return body
