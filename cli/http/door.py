"""Takes a request's token, holds it to its rate, and reads its arguments."""

import json
from typing import Any, get_origin

import msgspec
from starlette.requests import Request

from lodemap.cli.http.exchange import Reply
from lodemap.cli.http.front import Front
from lodemap.cli.http.guard import LARGEST_BODY, RateLimiter, RequestRefused, too_large
from lodemap.cli.http.route import Route
from lodemap.ingest.tokens import digest_of

FAILURES_A_SECOND = 10
_DEEPEST = 50


class Authenticator:
    def __init__(self, front: Front, per_second: float) -> None:
        self.front = front
        self._rate = RateLimiter(per_second)
        self._failures = RateLimiter(FAILURES_A_SECOND)
        self._working: set[str] = set()

    async def admit(self, request: Request) -> str:
        """The digest of a token that worked when last tried. The resident checks it again each time."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise RequestRefused(401, "This needs a token.", "Send the header `Authorization: Bearer TOKEN`.")
        digest = digest_of(secret.strip())
        if digest not in self._working:
            # Only new tokens are held back, so guesses from behind a proxy lock no working client out.
            address = request.client.host if request.client else ""
            self._failures.check(address)
            reply = await self.front.ask("identity", {}, digest)
            if reply.status == 401:
                self._failures.spend(address)
            if reply.status != 200:
                raise RequestRefused.of(reply)
            self._working.add(digest)
        self._rate.check(digest)
        self._rate.spend(digest)
        return digest

    async def ask(self, route: str, arguments: dict[str, Any], digest: str) -> Reply:
        reply = await self.front.ask(route, arguments, digest)
        if reply.status == 401:
            self._working.discard(digest)
        return reply


async def arguments_of(route: Route, request: Request) -> dict[str, Any]:
    """Those of the body, the query and the path, each of which must be in its own place."""
    given = await _body(request) if route.method in ("POST", "PATCH") else {}
    misplaced = [name for name in given if route.place_of(name) != "body"]
    lists = {field.name for field in msgspec.structs.fields(route.arguments) if _is_list(field.type)}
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


def _is_list(kind: Any) -> bool:
    return tuple in (get_origin(kind), get_origin(getattr(kind, "__origin__", None)))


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
