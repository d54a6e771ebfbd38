"""What every request must pass before it is read, and the headers that every response carries."""

from collections.abc import Collection
from urllib.parse import quote, urlsplit

import msgspec
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lodemap.cli.calls.messages import Failure, Reply, failure
from lodemap.domain.arguments import LARGEST_BODY

LONGEST_QUERY = 64 * 2**10
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LAYOUT_WORKER = "/graph/worker.js"
# A worker has a policy of its own, so only this one may compile WebAssembly, and it may reach nothing.
_WORKER_HEADERS = _HEADERS | {
    "Content-Security-Policy": "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'"
}


class RequestRefused(Exception):
    def __init__(self, status: int, message: str, hint: str, headers: dict[str, str] | None = None) -> None:
        self.response = response_of(failure(status, message, hint))
        self.response.headers.update(headers or {})

    @classmethod
    def of(cls, reply: Reply) -> "RequestRefused":
        trouble = msgspec.json.decode(reply.body, type=Failure).error
        return cls(reply.status, trouble.message, trouble.hint)


def response_of(reply: Reply) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if reply.status == 401 else {}
    if reply.notices:
        words = msgspec.json.encode([notice[:500] for notice in reply.notices[:5]]).decode()
        headers["Lodemap-Notices"] = quote(words, safe=' ",[]:`')
    return Response(bytes(reply.body), reply.status, headers, "application/json")


class SecurityMiddleware:
    """Host defeats a foreign name that is pointed at this address, and Origin a foreign page."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {host_name(each) or each.lower() for each in (*LOOPBACK, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    _WORKER_HEADERS if scope["path"] == _LAYOUT_WORKER else _HEADERS
                )
            await send(message)

        try:
            self._check(Headers(scope=scope), scope["query_string"])
        except RequestRefused as refusal:
            return await refusal.response(scope, receive, send_guarded)
        return await self._app(scope, receive, send_guarded)

    def _check(self, headers: Headers, query: bytes) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if host_name(host) not in self._hosts:
            raise RequestRefused(
                403, "This server does not answer to that name.", "Start it with --allow-host NAME."
            )
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise RequestRefused(
                403, "Another site's page may not use this server.", "A proxy must pass Host on unchanged."
            )
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            raise too_large()
        if len(query) > LONGEST_QUERY:
            raise RequestRefused(
                414, f"The query is over the limit of {LONGEST_QUERY:,} bytes.", "Send a long task by POST."
            )


def too_large() -> RequestRefused:
    return RequestRefused(
        413, f"The request is over the limit of {LARGEST_BODY:,} bytes.", "Send it in parts."
    )


def host_name(host: str) -> str | None:
    """Without its port or brackets."""
    try:
        return None if "@" in host else urlsplit(host if "://" in host else f"//{host}").hostname
    except ValueError:
        return None
