"""Opens the port, and runs the site on it."""

import errno
import socket

import uvicorn
from starlette.types import ASGIApp

from lodemap.domain.errors import LodemapError

USUAL_PORT = 7467
LONGEST_HEAD = 2**20


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port: the usual one if it is free, and otherwise any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, USUAL_PORT if port is None else port), family=family, backlog=2048
        )
    except (OSError, TypeError, UnicodeError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return listen(host, 0)
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise LodemapError(
            f"Cannot listen on {host}, port {USUAL_PORT if port is None else port}: {reason}.",
            "Give another --port, or 0 for any free one, and a --host that is this machine's.",
        ) from error
    # A response's head and body are sent apart, and the body must not wait for the head's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_site(site: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        site,
        http="h11",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        h11_max_incomplete_event_size=LONGEST_HEAD,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=10,
    )
    uvicorn.Server(config).run([listener])
